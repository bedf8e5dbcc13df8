"""Ranks behind wrappers and filters, and launchers in odd surroundings."""

import os
import re
import shlex
import signal
import sys
from pathlib import Path

import pytest
from support import ROOT, eventually, run, start, succeed

CLOSING = [sys.executable, "-Sc", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
PR_SET_PTRACER = 0x59616D61
LONG_GRACE = {"INGOT_GRACE_MS": "1000000"}
# Joins the job, and prints the ranks whose deaths it is told of, until it has as many as $1.
LISTENER = """
    echo cmd=init >&$PMI_FD; read -u $PMI_FD; echo cmd=listen >&$PMI_FD
    while ((heard < $1)) && read -u $PMI_FD line; do
        for rank in $(tr , ' ' <<<${line#*ended=}); do echo $rank; ((++heard)); done
    done; echo cmd=finalize >&$PMI_FD; read -u $PMI_FD"""


def bash(script, *arguments):
    return ["bash", "-c", script, "-", *arguments]


@pytest.mark.parametrize("status", [0, 3])
def test_a_filter_may_write_after_its_rank_has_exited(ingot, status):
    script = f"exec > >(sort; sleep 0.2; echo end); echo b; echo a; exit {status}"
    done = run(ingot.mpiexec, "-n", "1", *bash(script), env=LONG_GRACE)
    assert (done.returncode, done.stdout) == (status, "a\nb\nend\n")


def test_a_filter_may_finish_its_file(ingot, tmp_path):
    script = "exec > >(exec >log 2>&1; text=$(cat); sleep 0.05; echo $text) 2>&1; echo kept"
    succeed(ingot.mpiexec, "-n", "1", *bash(script), cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "kept\n"


def test_output_that_stays_open_is_given_up_with_a_warning(ingot):
    done = succeed(ingot.mpiexec, "-n", "2", *bash("sleep 1000 & echo $!"))
    assert re.fullmatch(r"ingot: warning: rank \d .* still holds its output 5 s .*\n", done.stderr)
    eventually(lambda: not any(Path("/proc", p, "exe").exists() for p in done.stdout.split()))


def test_what_a_failed_rank_leaves_is_killed_with_the_job(ingot):
    done = run(ingot.mpiexec, "-n", "1", *bash("trap '' TERM; sleep 1000 & echo $!; exit 3"))
    assert done.returncode == 3 and done.stderr.count("\n") == 1
    eventually(lambda: not Path("/proc", done.stdout.strip(), "exe").exists())


def test_every_death_is_announced(ingot):
    dying = ["-n", "1", "false", ":", "-n", "1", *bash("sleep 0.2; false")]
    done = run(
        ingot.mpiexec, "-n", "1", *bash(LISTENER, 2), ":", *dying, env=LONG_GRACE, timeout=20
    )
    assert sorted(done.stdout.split()) == ["1", "2"]


def test_every_rank_of_a_lost_host_is_announced(ingot, remote_shell):
    here = ["--rsh", remote_shell, "-H", "a", *bash(LISTENER, 3)]
    lost = ["-H", "b:3", "-n", "3", *bash("((PMI_RANK == 3)) && kill -9 $PPID; sleep 100")]
    done = run(ingot.mpiexec, *here, ":", *lost, env=LONG_GRACE, timeout=20)
    assert done.stdout.split() == ["1", "2", "3"]


@pytest.mark.parametrize("how", ["--block-signal", "--ignore-signal=CHLD,TERM,USR1,PIPE,QUIT"])
@pytest.mark.parametrize("remote", [False, True])
def test_inherited_signal_states_are_cleared(ingot, remote_shell, how, remote):
    hosts = ["--rsh", remote_shell, "-H", "a"] if remote else ["-n", "1"]
    show = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    done = succeed("env", "--default-signal", how, ingot.mpiexec, *hosts, *show, timeout=20)
    assert [int(mask, 16) & 0x7FFFFFFF for mask in done.stdout.split()[1::2]] == [0, 0]


def test_a_launcher_started_with_signals_blocked_can_be_ended(ingot):
    job = start("env", "--block-signal", ingot.mpiexec, "-n", "1", *bash("echo up; exec sleep 60"))
    assert job.stdout.readline() == "up\n"
    job.terminate()
    assert job.wait(timeout=20) == 128 + signal.SIGTERM


def test_nohup_still_holds_for_ranks(ingot):
    assert (
        succeed("nohup", ingot.mpiexec, "-n", "1", *bash("kill -HUP $$; echo on")).stdout == "on\n"
    )


@pytest.mark.parametrize(
    "env",
    [
        {"PMI_SIZE": "2", "PMI_RANK": "0"},
        {"PMI_RANK": "1"},
        {"OMPI_COMM_WORLD_SIZE": "2"},
        {"MV2_COMM_WORLD_SIZE": "2"},
        {"PALS_RANKID": "1"},
        {"ALPS_APP_PE": "1"},
        {"JSM_NAMESPACE_SIZE": "2"},
        {"FLUX_JOB_SIZE": "2"},
        {"PMI_FD": "junk"},
        {"PMI_FD": "1", "PMI_RANK": "0", "PMI_SIZE": "2"},
    ],
    ids=lambda env: ",".join(env),
)
def test_one_of_several_does_not_run_alone(ingot, env):
    done = run(ingot.hello, env=env)
    assert done.returncode == 1 and done.stdout == ""
    assert next(iter(env)) in done.stderr and "use Ingot's mpiexec" in done.stderr


def test_the_only_process_of_another_launcher_runs_alone(ingot):
    env = {"PMI_SIZE": "1", "PMI_RANK": "0", "FLUX_JOB_SIZE": "1", "MV2_USE_CUDA": "2"}
    assert "rank 0 of 1" in succeed(ingot.hello, env=env).stdout


@pytest.mark.parametrize(
    "script",
    [
        '"$@" $APP',
        'eval "exec $APP $PMI_FD</dev/null"',
        # The third finds the first's connection hung up.
        '$APP >/dev/null && "$@" $APP >/dev/null && $APP',
    ],
    ids=["closed", "reused", "hung-up"],
)
def test_a_rank_gets_a_new_connection_if_its_own_is_gone(ingot, script):
    job = [ingot.mpiexec, "-n", "3", *bash(script, *CLOSING)]
    done = succeed(*job, env={"APP": str(ingot.hello)})
    assert sorted(re.findall(r"rank (\d) of 3.*sum 3", done.stdout)) == list("012")


def test_a_ranks_child_cannot_take_its_place(ingot):
    done = succeed(ingot.mpiexec, "-n", "2", ingot.actor, "system", ingot.hello)
    assert "child failed: 1" in done.stdout and "sum 1" in done.stdout
    assert "another process is rank 1" in done.stderr
    alone = f"env -u PMI_FD -u PMI_RANK -u PMI_SIZE {shlex.quote(str(ingot.hello))}"
    assert "rank 0 of 1" in succeed(ingot.mpiexec, "-n", "2", ingot.actor, "system", alone).stdout


def test_a_launcher_inside_a_rank_has_a_job_of_its_own(ingot):
    """Like a foreign one, it passes on the outer agent's variable; its numbers are the same."""
    inner = (
        'eval "exec $OUTER_FD<&$PMI_FD"; PMI_FD=$OUTER_FD PMI_INGOT_AGENT=$OUTER exec "$1" abort'
    )
    outer = 'OUTER=$PMI_INGOT_AGENT OUTER_FD=$PMI_FD "$@"; echo inner $?'
    nested = [ingot.mpiexec, "-n", "2", *bash(inner, ingot.actor)]
    done = succeed(ingot.mpiexec, "-n", "1", *bash(outer, *nested), ":", "-n", "1", "true")
    assert "inner 42" in done.stdout


def test_a_wrapped_rank_lets_the_agents_descendants_copy(ingot, tmp_path):
    spy = (
        '#include <stdio.h>\nint prctl(int what, int who) { return printf("%x %d\\n", what, who); }'
    )
    app = tmp_path / "app"
    succeed(ingot.mpicc, ROOT / "tools/examples/hello.c", "-xc", "-", "-o", app, input=spy)
    done = succeed(ingot.mpiexec, "-n", "2", *bash('echo agent $PPID; "$1"; exit $?', app))
    agent = re.search(r"agent (\d+)", done.stdout)[1]
    assert re.findall(rf"{PR_SET_PTRACER:x} (\d+)", done.stdout) == [agent] * 2


def test_a_host_that_lacks_the_directory_says_where_ranks_run(ingot, tmp_path):
    folder, shell = tmp_path / "here", tmp_path / "rsh"
    shell.write_text(f'#!/bin/sh\ncd /; rmdir {folder}; exec sh -c "$2"\n')
    shell.chmod(0o755)

    def job(*options):
        folder.mkdir()
        return run(ingot.mpiexec, "--rsh", shell, "-H", "a:2", *options, "pwd", cwd=folder)

    moved = job()
    assert (moved.returncode, moved.stdout) == (0, "/\n/\n")
    assert re.fullmatch(f"ingot: warning: .*cannot enter {folder}.* run in /\\. .*\n", moved.stderr)
    relative = job("-wdir", "tmp")
    assert (relative.returncode, relative.stdout) == (1, "")
    assert "-wdir tmp is relative" in relative.stderr
    absolute = job("-wdir", tmp_path)
    assert (absolute.stdout, absolute.stderr) == (f"{os.path.realpath(tmp_path)}\n" * 2, "")
