"""mpiexec on one machine, and how jobs end."""

import os
import re
import signal
import socket
from pathlib import Path

import pytest
from support import eventually, run, start, succeed

HOST = socket.gethostname()


def test_a_normal_job_is_silent_on_stderr(ingot):
    done = succeed(ingot.mpiexec, "-n", "5", ingot.hello)
    assert done.stderr == ""
    assert sorted(re.findall(r"rank (\d) of 5.*sum 10", done.stdout)) == list("01234")


def test_without_a_launcher_a_program_is_one_rank(ingot):
    assert "rank 0 of 1" in succeed(ingot.hello).stdout


def test_the_worlds_handler_serves_errors_of_no_object(ingot):
    assert succeed(ingot.actor, "old-style").stdout == "sum 0\n"


def test_input_reaches_rank_0_only(ingot):
    done = succeed(
        ingot.mpiexec, "-n", "2", "sh", "-c", "echo $PMI_RANK $(wc -c)", input="x" * 3000000
    )
    assert sorted(done.stdout.splitlines()) == ["0 3000000", "1 0"]


def test_lines_stay_whole(ingot):
    script = "for i in $(seq 300); do printf $PMI_RANK; printf $PMI_RANK; echo $PMI_RANK; done"
    lines = succeed(ingot.mpiexec, "-n", "4", "sh", "-c", script).stdout.splitlines()
    assert sorted(lines) == [digit * 3 for digit in "0123" for _ in range(300)]


def test_a_prompt_shows_before_its_answer(ingot):
    job = start(ingot.mpiexec, "-n", "1", "sh", "-c", "printf 'Size? '; read n; printf $n")
    assert job.stdout.read(6) == "Size? "
    assert job.communicate("12\n", timeout=30)[0] == "12"


def test_ranks_are_bound_only_when_they_fit(ingot):
    def masks(*options):
        return succeed(
            ingot.mpiexec, *options, "grep", "Cpus_allowed:", "/proc/self/status"
        ).stdout.splitlines()

    everything = masks("-n", "1", "--bind-to", "none")
    one_per_core = masks()
    assert len(set(one_per_core)) == len(one_per_core)
    assert set(masks("-n", str(len(one_per_core) + 1))) == set(everything)


def test_several_programs_get_their_own_settings(ingot, tmp_path):
    show = ["sh", "-c", 'echo $PMI_RANK $A $B "$PWD"']
    done = succeed(
        ingot.mpiexec,
        "-genv",
        "A",
        "a",
        "-n",
        "1",
        *show,
        ":",
        "-env",
        "B",
        "b",
        "-wdir",
        tmp_path,
        *show,
        cwd="/",
    )
    assert sorted(done.stdout.splitlines()) == ["0 a /", f"1 a b {tmp_path}"]


def test_each_program_may_export_its_own_value(ingot):
    show = ["sh", "-c", "echo $PMI_RANK $A $B"]
    done = succeed(ingot.mpiexec, "-x", "A=0", *show, ":", "-x", "A=1", "-x", "B=b", *show)
    assert sorted(done.stdout.splitlines()) == ["0 0 b", "1 1 b"]


@pytest.mark.parametrize(
    ("script", "stream"),
    [("yes", "output"), ("printf unfinished", "output"), ("echo lost >&2", "error")],
)
def test_output_that_cannot_be_written_fails_the_job(ingot, script, stream):
    redirected = f'exec "$@" {1 if stream == "output" else 2}>/dev/full'
    done = run("sh", "-c", redirected, "-", ingot.mpiexec, "-n", "1", "sh", "-c", script)
    assert done.returncode == 1
    assert (
        done.stdout + done.stderr
    ).strip() == f"ingot: cannot write the job's standard {stream}: No space left on device"


def test_a_closed_pipe_ends_the_job_quietly(ingot):
    done = run("bash", "-o", "pipefail", "-c", '"$1" -n 2 yes | head -1', "-", ingot.mpiexec)
    assert (done.returncode, done.stdout, done.stderr) == (128 + signal.SIGPIPE, "y\n", "")


def test_signals_are_forwarded(ingot):
    script = "trap 'echo caught; exit 0' USR1; echo ready; while :; do sleep 0.05; done 2>/dev/null"
    job = start(ingot.mpiexec, "-n", "2", "sh", "-c", script)
    assert job.stdout.readline() + job.stdout.readline() == "ready\nready\n"
    job.send_signal(signal.SIGUSR1)
    assert job.communicate(timeout=30)[0] == "caught\ncaught\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_rank_outlives_the_launcher(ingot, number):
    job = start(ingot.mpiexec, "-n", "2", "sh", "-c", "echo $$; exec sleep 100")
    ranks = [Path("/proc", job.stdout.readline().strip()) for _ in range(2)]
    job.send_signal(number)
    job.communicate(timeout=30)
    assert job.returncode == (-number if number == signal.SIGKILL else 128 + number)
    eventually(lambda: not any(os.path.exists(rank / "exe") for rank in ranks))


@pytest.mark.parametrize(
    ("role", "status", "line"),
    [
        (
            "bad-dest",
            6,
            ": MPI_Send: dest is 99, but the communicator's ranks are 0 to 2 (MPI_ERR_RANK)",
        ),
        ("truncate", 15, ": MPI_Sendrecv: the message from source 0 with tag 0 has 8 bytes"),
        ("abort", 42, ": called MPI_Abort with code 42"),
        ("crash", 139, " was killed by signal 11"),
        ("exit", 1, " exited without calling MPI_Finalize"),
        ("late", 7, " exited with status 7"),
    ],
)
def test_a_failure_ends_the_job_with_one_line(ingot, role, status, line):
    done = run(ingot.mpiexec, "-n", "3", ingot.actor, role, env={"INGOT_BACKTRACE": "0"})
    assert done.returncode == status
    assert done.stderr.startswith(f"ingot: rank 1 on {HOST}{line}")
    assert done.stderr.count("\n") == 1
    assert "last words" in done.stdout


@pytest.mark.parametrize(
    ("command", "env", "text"),
    [
        (["ACTOR", "all-bad-tag"], {}, "MPI_Send: tag is -5"),
        (["./missing"], {}, "cannot run ./missing: No such file"),
        (["ACTOR", ":", "true"], {}, "exited without calling MPI_Init"),
        (["ACTOR"], {"INGOT_REPROT": "1"}, "did you mean INGOT_REPORT?"),
        (["ACTOR"], {"INGOT_TRANSPORTS": "smh"}, "did you mean 'shm'"),
        (["ACTOR"], {"INGOT_TRANSPORTS": "udapl,shm"}, "asks for udapl, but"),
        (["ACTOR"], {"INGOT_VERBS_DEVICES": "nosuch0"}, "names nosuch0"),
        (["ACTOR"], {"INGOT_TCP_INTERFACES": "nosuch0"}, "choose from lo"),
        (["ACTOR"], {"INGOT_TRANSPORTS": "^shm,tcp,verbs"}, "no transport joins them"),
    ],
)
def test_a_mistake_of_every_rank_is_said_once(ingot, command, env, text):
    done = run(
        ingot.mpiexec,
        "-n",
        "4",
        *[ingot.actor if word == "ACTOR" else word for word in command],
        env=env,
    )
    assert done.returncode != 0
    assert text in done.stderr
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("role", "env", "text"),
    [
        ("early", {}, "MPI_Comm_rank: called before MPI_Init"),
        ("", {"INGOT_WARN": "al"}, "did you mean 'all'"),
        ("", {"PMIX_RANK": "0"}, "PMIx cannot reach its launcher"),
        ("", {"PMIX_RANK": "0", "SLURM_STEP_ID": "0"}, "'srun --mpi=pmi2'"),
    ],
)
def test_a_program_refuses_to_start_wrongly(ingot, role, env, text):
    done = run(ingot.actor, role, env=env)
    assert done.returncode != 0
    assert text in done.stderr


def test_arguments_and_variables_reach_other_hosts_intact(ingot, remote_shell, tmp_path):
    hosts = tmp_path / "hosts"
    hosts.write_bytes(b"\xef\xbb\xbfalpha slots=2\r\n# spare\r\nbeta\r\n")
    words = ["two words", "it's", '"$(touch pwned)"', "", "*"]
    script = 'printf "%s|" $PMI_RANK $REACHED "$X" "$PWD" "$@"; echo'
    done = succeed(
        ingot.mpiexec,
        "--rsh",
        remote_shell,
        "-f",
        hosts,
        "sh",
        "-c",
        script,
        "-",
        *words,
        env={"X": "a b"},
        cwd=tmp_path,
    )
    places = ["0|alpha", "1|alpha", "2|beta"]
    assert sorted(done.stdout.splitlines()) == [
        "|".join([place, "a b", str(tmp_path), *words, ""]) for place in places
    ]
    assert not (tmp_path / "pwned").exists()


def test_an_unreachable_host_is_named(ingot, remote_shell):
    done = run(ingot.mpiexec, "--rsh", remote_shell, "-H", "alpha,down", ingot.hello)
    assert done.returncode == 1
    assert "cannot start ranks on down" in done.stderr


@pytest.mark.parametrize(
    "layout", [["-H", "a:3,b:2,c:1"], ["-H", "a:3,b:3,c:2", "--map-by", "node"]]
)
def test_collectives_are_right_across_nodes(ingot, remote_shell, layout):
    only = "--gtest_filter=Collective.*:Communicator.*"
    assert (
        "PASSED" in succeed(ingot.mpiexec, "--rsh", remote_shell, *layout, ingot.suite, only).stdout
    )


def test_a_collective_crosses_between_two_nodes_once(ingot, remote_shell):
    env = {"INGOT_REPORT": "1"}
    done = succeed(ingot.mpiexec, "--rsh", remote_shell, "-H", "a:4,b:4", ingot.actor, env=env)
    messages = sum(int(count) for count in re.findall(r"(\d+) messages", done.stderr))
    assert messages == 2 * (3 + 1 + 3)  # Up each node's tree, across, and down. Flat, it is 24.
