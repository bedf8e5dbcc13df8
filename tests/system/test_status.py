"""`ingot status`, and the waits that the deadlock detector sees besides those for messages."""

import json
import os
import re
import shutil
import signal
import tempfile

import pytest
from jobs import Job, assert_quiet, compile_roles, each, on_both
from running import running
from support import eventually, need, run, succeed


@pytest.fixture
def job(ingot, tmp_path):
    with running(
        tmp_path, ingot.mpiexec, "-n", 5, compile_roles(ingot.mpicc), "BeEverywhere", ranks=5
    ) as started:
        yield started


def test_it_says_what_each_rank_is_in_and_for_whom(ingot, job, tmp_path):
    def settled():
        ranks = json.loads(succeed(ingot.ingot, "status", job.pid, "--json").stdout)["ranks"]
        return all(each["seconds"] > 0.3 or each["state"] == "stopped" for each in ranks) and ranks

    assert [(each["state"], each["call"], each["waits_for"]) for each in eventually(settled)] == [
        ("waiting", "MPI_Recv", [1]),
        ("computing", None, []),
        ("polling", "MPI_Test", [1]),
        ("stopped", None, []),
        ("waiting", "MPI_Barrier", [1]),
    ]
    table = succeed(ingot.ingot, "status", job.pid).stdout
    assert re.search(
        r"^0 +\S+ +waiting +MPI_Recv +[\d.]+ s +a message from rank 1 with tag 7$", table, re.M
    )
    (tmp_path / "go-0").touch()
    job.send_signal(signal.SIGCONT)
    assert_quiet(job.finish())


def test_a_lone_rank_answers_while_it_computes(ingot, tmp_path):
    command = [ingot.mpiexec, "-n", 1, compile_roles(ingot.mpicc), "HoldUntilTold"]
    with running(tmp_path, *command, ranks=1) as job:
        eventually(lambda: " computing " in succeed(ingot.ingot, "status", job.pid).stdout)


def test_only_the_owner_may_ask(ingot, job):
    need(os.getuid() == 0, "needs root, to be another user")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        done = run(shutil.copy(ingot.ingot, folder), "status", job.pid, user="nobody")
    assert (done.returncode, done.stdout) == (1, "") and "only a job's owner" in done.stderr


def test_what_is_no_running_launcher_is_named(ingot, job):
    assert "not Ingot's mpiexec" in run(ingot.ingot, "status", os.getpid()).stderr
    assert "not a process id" in run(ingot.ingot, "status", "first").stderr
    assert run(ingot.ingot, "status").returncode == 2
    job.send_signal(signal.SIGSTOP)
    assert "is it stopped?" in run(ingot.ingot, "status", job.pid).stderr


@each(
    *on_both(Job(2, "CrossLocks")),
    Job(2, "CrossLocks", {"SEED": "0"}, ("--checkpoint-dir", "saves", "-q")),
)
def test_a_deadlock_over_window_locks_ends_the_job(done):
    assert done.returncode == 1 and "ingot: deadlock" in done.stderr
    assert re.search("rank 0 .* in MPI_Win_lock for the lock on the window of rank 1", done.stderr)


@each(*on_both(Job(2, "CrossLocks slow")))
def test_a_lock_that_is_held_for_long_is_none(done):
    assert_quiet(done)


@each(*on_both(Job(2, "TestInVain")))
def test_a_loop_of_tests_is_reported_once_and_never_killed(done):
    assert done.returncode == 0 and done.stderr.count("possible deadlock") == 1, done
    assert re.search(
        "rank 0 .* in a loop of MPI_Test for a message from rank 1 with tag 3", done.stderr
    )
