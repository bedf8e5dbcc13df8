"""Starting and ending MPI under mpiexec, Hydra, Slurm, and a strict double of a PMI server."""

import contextlib
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from jobs import TIMEOUT, Job, assert_quiet, compile_roles, each, on_both
from support import ENVIRONMENT, isolated, need_namespaces, run, unpacked

AT_EXIT = [
    f"{role} {place}"
    for role in [
        "CloseAtExit",
        "AnotherSessionAtExit",
        "FinalizeAtExit",
        "SessionAtExitAfterFinalize",
    ]
    for place in ["handler", "destructor"]
]
ANYWHERE = [
    "OpeningIsLocal",
    "OpeningIsLocal finalized",
    "SessionAfterFinalize",
    "SessionAcrossFinalize",
    "FirstContactWhileFinalizing",
]
UNDER_OTHERS = [*ANYWHERE, "CloseAtExit handler"]


def output_of(words):
    return "ended\n" if words in AT_EXIT else ""


@each(*(Job(3, words) for words in AT_EXIT))
def test_mpi_works_while_the_process_exits(done):
    assert_quiet(done, "ended\n")


@each(Job(2, "SessionLeftOpen"))
def test_exiting_with_a_session_open_ends_the_job(done):
    assert done.returncode != 0 and "rank 1" in done.stderr


@each(
    *on_both(*(Job(3, words) for words in ANYWHERE), Job(3, "OneNeverStarts")),
    Job(3, "SessionAfterFinalize pair"),
    Job(2, "OneNeverStarts"),
    Job(3, "OneNeverStarts outlives"),
    Job(1, "DefaultLevelIsTheProcesses"),
    Job(2, "MisspeltLevelIsRefused"),
)
def test_sessions_come_and_go_under_mpiexec(done):
    assert_quiet(done)


@pytest.mark.parametrize("words", UNDER_OTHERS)
def test_sessions_come_and_go_under_hydra(ingot, tmp_path, words):
    hydra = unpacked("mpich") / "usr/bin/mpiexec.hydra"
    options = ["-launcher", "fork", "-iface", "lo", "-hosts", "127.0.0.1", "-n", "3"]
    job = [hydra, *options, compile_roles(ingot.mpicc), *words.split()]
    assert_quiet(run(*job, cwd=tmp_path, timeout=TIMEOUT), output_of(words))


@pytest.mark.parametrize("interface", ["pmi2", "pmix"])
def test_sessions_come_and_go_under_slurm(ingot, tmp_path, interface):
    need_namespaces()
    slurm = unpacked("slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "munge")
    script = f"""
        for words; do
            cd "$(mktemp -dp {tmp_path})"
            srun --mpi={interface} -N2 -n3 {compile_roles(ingot.mpicc)} $words 2>&1
            echo "$words: $?"
        done"""
    steps = ["salloc", "-Q", "-N2", "-n4", "sh", "-c", script, "-", *UNDER_OTHERS]
    done = isolated("with-slurm", slurm, tmp_path, *steps)
    assert done.stdout == "".join(f"{output_of(words)}{words}: 0\n" for words in UNDER_OTHERS)


class PmiServer:
    """As Slurm does, it shows a value only after a barrier, and hangs up after `finalize`."""

    def __init__(self, size, failing_barrier=None):
        self.size, self.failing_barrier = size, failing_barrier
        self.visible = {"PMI_process_mapping": f"(vector,(0,1,{size}))"}
        self.pending, self.waiting, self.barriers, self.untimely = {}, [], 0, []
        self.lock = threading.Lock()

    def end_barrier(self):
        with self.lock:
            self.visible |= self.pending
            self.barriers += 1
            code = -1 if self.barriers == self.failing_barrier else 0
            while self.waiting:
                with contextlib.suppress(OSError):
                    self.waiting.pop().sendall(f"cmd=barrier_out rc={code}\n".encode())

    def answer(self, link, words):
        if link in self.waiting and words["cmd"] != "abort":
            self.untimely.append(words)
        if words["cmd"] == "barrier_in":
            self.waiting.append(link)
            # The delay gives the last rank time for an untimely command too.
            if len(self.waiting) == self.size:
                threading.Timer(0.05, self.end_barrier).start()
            return
        if words["cmd"] == "put":
            self.pending[words["key"]] = words["value"]
        value = self.visible.get(words["key"]) if words["cmd"] == "get" else ""
        code = -1 if value is None else 0
        link.sendall(f"cmd=answer rc={code} kvsname=job value={value or ''}\n".encode())

    def serve(self, rank, command, folder):
        """Runs a rank, and returns its status and what it said."""
        ours, theirs = socket.socketpair()
        ours.settimeout(TIMEOUT)
        place = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": str(rank), "PMI_SIZE": str(self.size)}
        options = {"env": ENVIRONMENT | place, "cwd": folder, "pass_fds": [theirs.fileno()]}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
            theirs.close()
            try:
                with ours, ours.makefile() as lines:
                    for line in lines:
                        words = dict(word.split("=", 1) for word in line.split())
                        if words["cmd"] == "abort":
                            break
                        with self.lock:
                            self.answer(ours, words)
                        if words["cmd"] == "finalize":
                            break
                said = process.communicate(timeout=TIMEOUT)[1]
            finally:
                process.kill()
        return process.returncode, said

    def launch(self, command, folder):
        with ThreadPoolExecutor(self.size) as pool:
            return list(pool.map(lambda rank: self.serve(rank, command, folder), range(self.size)))


@pytest.mark.parametrize("words", UNDER_OTHERS)
def test_a_rank_asks_nothing_during_a_pmi_barrier(ingot, tmp_path, words):
    server = PmiServer(3)
    assert server.launch([compile_roles(ingot.mpicc), *words.split()], tmp_path) == [(0, "")] * 3
    assert server.untimely == []


@pytest.mark.parametrize("barrier", [1, 2])
def test_a_pmi_barrier_that_fails_is_an_error(ingot, tmp_path, barrier):
    for status, said in PmiServer(2, barrier).launch([ingot.hello], tmp_path):
        assert status != 0 and "barrier" in said
