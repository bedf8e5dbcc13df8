"""Deaths, hangs, mismatches and awkward machines."""

import os
import re
import shutil
import signal
import socket
import tempfile
from pathlib import Path

import pytest
from support import eventually, isolated, need_namespaces, run, start, succeed

HOST = socket.gethostname()
PROC_ABORTED = 58
LONG_GRACE = {"INGOT_GRACE_MS": "1000000"}
EACH_TRANSPORT = pytest.mark.parametrize(
    "env", [{"INGOT_TRANSPORTS": "shm"}, {"INGOT_TRANSPORTS": "tcp"}], ids=["shm", "tcp"]
)


def parent_of(process):
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


@EACH_TRANSPORT
def test_calls_that_need_a_dead_rank_return_an_error(ingot, env):
    done = run(ingot.mpiexec, "-n", "3", ingot.troubles, "survive", env={**env, **LONG_GRACE})
    assert done.stdout.splitlines() == [f"{PROC_ABORTED} " * 4 + "0"] * 2
    assert done.stderr == f"ingot: rank 1 on {HOST} was killed by signal 9 (Killed)\n"
    assert done.returncode == 137


def test_survivors_outlive_the_usual_second_if_given_the_grace(ingot):
    job = [ingot.mpiexec, "-n", "3", ingot.troubles, "survive"]
    assert run(*job, "100").stdout == ""
    assert len(run(*job, "2", env=LONG_GRACE).stdout.splitlines()) == 2


def test_a_second_interrupt_cuts_the_grace_short(ingot):
    deaf = "trap '' INT TERM; echo ready; sleep 1000"
    job = start(ingot.mpiexec, "sh", "-c", deaf, env=LONG_GRACE)
    assert job.stdout.readline() == "ready\n"
    job.send_signal(signal.SIGINT)
    job.send_signal(signal.SIGTERM)
    assert "ended by signal" in job.communicate(timeout=30)[1]


@pytest.mark.parametrize("victim", ["rank", "agent", "launcher"])
def test_nothing_remains_after_sigkill(ingot, remote_shell, victim):
    files = {*Path("/dev/shm").iterdir(), *Path("/tmp").glob("ingot*")}
    wrapped = ["sh", "-c", f"{ingot.troubles} slow 100; exit $?"]
    job = start(ingot.mpiexec, "--rsh", remote_shell, "-H", "a:2,b:1", *wrapped)
    ranks = dict(map(int, job.stdout.readline().split()[1:]) for _ in range(3))
    agent = parent_of(parent_of(ranks[0]))
    os.kill({"rank": ranks[2], "agent": agent, "launcher": job.pid}[victim], signal.SIGKILL)
    eventually(lambda: not any(os.path.exists(f"/proc/{p}/exe") for p in [agent, *ranks.values()]))
    said = job.communicate(timeout=30)[1]
    assert job.returncode != 0
    assert {"rank": "rank 2 on b exited", "agent": "rank 0 on a is lost"}.get(victim, "") in said
    assert {*Path("/dev/shm").iterdir(), *Path("/tmp").glob("ingot*")} <= files


def test_the_launcher_notices_a_silent_host(ingot, remote_shell):
    hosts = ["--rsh", remote_shell, "-H", "a,b"]
    job = start(
        ingot.mpiexec, *hosts, ingot.troubles, "slow", "100", env={"INGOT_PEER_TIMEOUT": "2"}
    )
    ranks = dict(map(int, job.stdout.readline().split()[1:]) for _ in range(2))
    agent = parent_of(ranks[0])
    os.kill(agent, signal.SIGSTOP)
    try:
        assert (
            job.stderr.readline()
            == "ingot: rank 0 on a is lost: its host has been silent for 2 s\n"
        )
    finally:
        if os.path.exists(f"/proc/{agent}"):
            os.kill(agent, signal.SIGCONT)
    assert job.wait(timeout=30) == 1


def test_tcp_notices_a_silent_host(ingot):
    need_namespaces()
    job = [ingot.mpiexec, "-H", "left,right", ingot.troubles, "stream", "/never"]
    done = isolated("two-hosts", "ipv4", *job, env={"INGOT_PEER_TIMEOUT": "2", "CUT_AFTER": "1.5"})
    assert re.fullmatch(r"ingot: rank \d on \w+: cannot talk to rank \d on \w+: .*\n", done.stderr)
    assert done.returncode == 1 and "round" in done.stdout


@EACH_TRANSPORT
def test_a_deadlock_says_who_waits_for_whom(ingot, env):
    done = run(ingot.mpiexec, "-n", "5", ingot.troubles, "deadlock", env=env)
    assert done.returncode == 1
    assert done.stderr.replace(f" on {HOST}", "").splitlines() == [
        "ingot: deadlock: every rank is blocked in MPI, and no message is in flight",
        "  rank 0 waits in MPI_Recv for a message from rank 1 with tag 5",
        "  rank 1 waits in MPI_Ssend for a receive by rank 0 with tag 6",
        "  rank 2 waits in MPI_Probe for a message from any rank with any tag",
        "  rank 3 waits in MPI_Finalize for the other ranks; so does each rank up to 4",
    ]


def test_threads_that_all_wait_are_a_deadlock(ingot):
    assert "deadlock" in run(ingot.mpiexec, "-n", "2", ingot.troubles, "thread-deadlock").stderr


def test_slow_ranks_and_threads_raise_no_alarm(ingot):
    jobs = [
        start(
            ingot.mpiexec,
            "-n",
            ranks,
            ingot.troubles,
            role,
            "7",
            env={"INGOT_PEER_TIMEOUT": "2", "INGOT_TRANSPORTS": transport},
        )
        for role, ranks in [("slow", "3"), ("thread", "2")]
        for transport in ["shm", "tcp"]
    ]
    assert [(job.communicate(timeout=60)[1], job.returncode) for job in jobs] == [("", 0)] * 4


def test_settings_turn_the_verdict_off_and_reports_on(ingot):
    env = {"INGOT_DEADLOCK": "0", "INGOT_WAIT_REPORT": "4"}
    job = start(ingot.mpiexec, "-n", "2", ingot.troubles, "deadlock", env=env)
    lines = sorted(job.stderr.readline() for _ in range(2))
    assert job.poll() is None
    job.terminate()
    assert lines[0].endswith("has waited 4 s in MPI_Recv for a message from rank 1 with tag 5\n")
    job.communicate(timeout=30)


@pytest.mark.parametrize(
    ("role", "words"),
    [
        ("other-call", ["mismatched collectives", "MPI_Bcast", "MPI_Allreduce"]),
        ("both-send", ["mismatched collectives", "MPI_Bcast", "MPI_Gather"]),
        ("other-op", ["MPI_Allreduce with another root or operation"]),
        ("other-count", ["MPI_Bcast", "counts or datatypes disagree"]),
    ],
)
def test_mismatched_collectives_are_named(ingot, role, words):
    done = run(ingot.mpiexec, "-n", "2", ingot.troubles, role)
    assert done.returncode != 0 and done.stdout == ""
    assert all(word in done.stderr for word in words), done.stderr


def test_a_confined_unprivileged_job_is_right_and_quiet(ingot):
    need_namespaces()
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for program in (ingot.ingot, ingot.suite, ingot.confine):
            shutil.copy(program, folder)
        script = (
            "mount -t tmpfs -o size=1m none /dev/shm; ulimit -Sn 24; "
            f"exec taskset -c {min(os.sched_getaffinity(0))} "
            "setpriv --reuid=65534 --regid=65534 --clear-groups ./confine ./ingot run -n 4 "
            "./suite --light '--gtest_filter=Transport*:Shared*:Collective.*'"
        )
        done = succeed("unshare", "--mount", "sh", "-ec", script, cwd=folder)
    assert done.stderr == "" and "PASSED" in done.stdout


def test_a_descriptor_limit_that_cannot_be_raised_is_named(ingot):
    done = run("sh", "-c", f"ulimit -n 40; exec {ingot.mpiexec} -n 30 {ingot.hello}")
    assert done.returncode != 0 and "ulimit -n" in done.stderr
