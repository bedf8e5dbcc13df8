"""Backtraces, and the limits that ulimit sets: no rank may die without a word on the cause."""

import os
import re
import shutil
import signal
import sys
import tempfile

import pytest
from support import need, need_namespaces, run, succeed


def limited(options, *command, **more):
    return run("bash", "-c", f'ulimit -c 0 {options}; exec "$@"', "-", *command, **more)


@pytest.mark.parametrize(
    ("how", "number"),
    [("null", signal.SIGSEGV), ("abort", signal.SIGABRT)]
    + [(int(each), each) for each in (signal.SIGBUS, signal.SIGFPE, signal.SIGILL)],
)
def test_a_crash_prints_a_backtrace(ingot, how, number):
    done = limited("", ingot.mpiexec, "-n", "2", ingot.actor, "misstep", how)
    assert done.returncode == 128 + number
    assert re.match(
        rf"ingot: rank 1 on \S+: {number.name}.*\n(  #.*\n)*  #.* misstep.*\n  #.* main\n",
        done.stderr,
    )
    assert f"was killed by signal {int(number)}" in done.stderr and "ulimit" not in done.stderr


def test_a_programs_own_handler_stays(ingot):
    done = run(ingot.mpiexec, "-n", "2", ingot.actor, "own-handler", "null")
    assert done.returncode == signal.SIGSEGV and done.stderr.count("\n") == 1


def test_the_shared_library_prints_one_until_it_is_unloaded(ingot):
    script = """if True:
        import _ctypes, ctypes, sys
        mpi = ctypes.CDLL(sys.argv[1])
        mpi.MPI_Init(None, None), mpi.MPI_Finalize()
        if sys.argv[2] == "unload":
            _ctypes.dlclose(mpi._handle)
        ctypes.CDLL(None).abort()"""
    command = [sys.executable, "-Sc", script, ingot.prefix / "lib/libmpi_abi.so.1"]
    kept, unloaded = limited("", *command, "keep"), limited("", *command, "unload")
    assert kept.returncode == unloaded.returncode == -signal.SIGABRT
    assert " abort\n" in kept.stderr and unloaded.stderr == ""


@pytest.mark.parametrize(
    ("limit", "command", "text"),
    [
        ("-s 1024", ["ACTOR", "misstep", "deep"], "overflowed; ulimit -s allows 1024 KiB\n  #0"),
        ("-s 1024", ["ACTOR", "early-misstep", "deep"], "MPI_Init; ulimit -s allows 1024 KiB"),
        ("-v 200000", ["ACTOR", "alloc", 1 << 28], "ulimit -v allows 200000 KiB"),
        ("-d 200000", ["ACTOR", "alloc", 1 << 28], "ulimit -d allows 200000 KiB"),
        ("-v 200000", ["ACTOR", "misstep", "null"], "ulimit -v allows 200000 KiB"),
        ("-v 200000", ["ACTOR", "window", 1 << 27], "ulimit -v allows 200000 KiB"),
        ("-f 1000", ["ACTOR", "window", 1 << 20], "ulimit -f allows 1000 KiB"),
        ("-f 1", ["sh", "-c", "exec head -c 2000 /dev/zero >big"], "ulimit -f allows 1 KiB"),
        ("-t 1", ["sh", "-c", "while [ $PMI_RANK = 0 ]; do :; done"], "ulimit -t allows 1 s"),
        ("-S -t 1", ["sh", "-c", "while [ $PMI_RANK = 0 ]; do :; done"], "ulimit -t allows 1 s"),
    ],
)
def test_a_limit_that_ends_a_job_is_named(ingot, tmp_path, limit, command, text):
    words = [ingot.actor if word == "ACTOR" else word for word in command]
    done = limited(limit, ingot.mpiexec, "-n", "2", *words, cwd=tmp_path)
    assert done.returncode != 0 and text in done.stderr, done.stderr


def test_another_kill_is_not_blamed_on_the_time_limit(ingot):
    done = limited("-t 100", ingot.mpiexec, "-n", "1", "sh", "-c", "kill -9 $$")
    assert done.stderr.endswith("was killed by signal 9 (Killed)\n")


@pytest.mark.parametrize("blocks", [0, 100])
def test_rings_that_exceed_the_file_size_limit_give_way_to_tcp(ingot, blocks):
    done = limited(f"-f {blocks}", ingot.mpiexec, "-n", "2", ingot.hello)
    assert done.returncode == 0 and done.stdout.count("sum 1") == 2
    assert re.fullmatch(r"ingot: warning: .*ulimit -f.*\n", done.stderr)


def test_the_limit_on_processes_is_named(ingot):
    need(os.geteuid() == 0, "needs root, to become a user with no other processes")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        user = ["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"]
        job = [shutil.copy(ingot.ingot, folder), "run", "-n", "8", "sleep", "100"]
        done = limited("-u 5", *user, *job, cwd=folder)
    assert done.returncode == 1 and "ulimit -u allows 5" in done.stderr


@pytest.mark.parametrize(
    ("group", "limit"),
    [
        ("4:cpu,memory:/job/step", "memory/job/memory.limit_in_bytes"),
        ("0::/job/step", "job/memory.max"),
    ],
    ids=["v1", "v2"],
)
def test_a_window_respects_the_control_groups_limit(ingot, tmp_path, group, limit):
    need_namespaces()
    (tmp_path / "groups").write_text(f"9:pids:/other\n{group}\n")
    (tmp_path / "tree" / limit).parent.mkdir(parents=True)
    (tmp_path / "tree" / limit).write_text(f"{32 << 20}\n")
    script = 'mount --bind tree /sys/fs/cgroup; mount --bind groups /proc/$$/cgroup; exec "$@"'
    job = [ingot.mpiexec, "-n", "2", "unshare", "--mount", "sh", "-ec", script, "-", ingot.actor]
    succeed(*job, "window", 4 << 20, cwd=tmp_path)
    assert "MPI_ERR_NO_MEM" in run(*job, "window", 64 << 20, cwd=tmp_path).stderr


def test_a_checkpoint_that_exceeds_the_file_size_limit_is_an_error(ingot, tmp_path):
    done = limited("-f 1000", ingot.solver, tmp_path, 20, 10, 200000)
    assert done.returncode > 0 and "ulimit -f allows 1000 KiB" in done.stderr


def test_the_launchers_output_may_exceed_the_file_size_limit(ingot, tmp_path):
    job = ["sh", "-c", 'exec "$@" >log', "-", ingot.mpiexec, "-n", "1", "yes"]
    done = limited("-f 1", *job, cwd=tmp_path)
    assert done.returncode == 1 and "File too large; ulimit -f allows 1 KiB" in done.stderr
