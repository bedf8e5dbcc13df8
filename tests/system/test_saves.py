"""Transparent checkpoints: a job is saved, killed, and goes on to the same bits."""

import base64
import random
import re
import shutil
import signal
import struct
import time

import pytest
from jobs import TCP, compile_roles
from running import running
from support import eventually, need_namespaces, run, succeed


@pytest.fixture(scope="module")
def roles(ingot):
    return compile_roles(ingot.mpicc, "-static")


def saving(ingot, ranks, *more):
    return [ingot.mpiexec, "--checkpoint-dir", "saves", "-n", ranks, *more]


def save(ingot, job):
    """A restarted launcher may not be listening yet."""
    eventually(lambda: run(ingot.ingot, "status", job.pid).returncode == 0)
    return run(ingot.ingot, "checkpoint", job.pid)


def go(folder):
    (folder / "go-0").touch()


def files_in(folder):
    return {each.name: each.read_bytes() for each in [folder / "states", *folder.glob("log-*")]}


@pytest.mark.parametrize(
    ("role", "ranks"), [("ChurnAlone", 1), ("ChurnAlone", 3), ("ChurnOnThreads", 2)]
)
def test_a_job_killed_at_random_moments_ends_with_the_same_bits(
    ingot, roles, tmp_path, remote_shell, role, ranks
):
    calm, folder = tmp_path / "calm", tmp_path / "job"
    calm.mkdir(), folder.mkdir(), go(calm)
    expected = succeed(ingot.mpiexec, "-n", ranks, roles, role, cwd=calm).stdout
    dice = random.Random(ranks)
    command = saving(ingot, ranks, roles, role)
    elsewhere = ["--rsh", remote_shell, "-H", "a:1,b:2"]
    for life in range(6):
        with running(folder, *command, env=TCP if life % 2 else {}, ranks=ranks) as job:
            for _ in range(2):
                time.sleep(dice.uniform(0, 0.05))
                saved = save(ingot, job)
                assert (saved.returncode, saved.stderr) == (0, ""), job.kill() or job.finish()
            # The kill may well come in the middle of this one.
            with running(folder, ingot.ingot, "checkpoint", job.pid):
                time.sleep(dice.uniform(0, 0.03))
                job.kill()
            assert job.finish().stdout == ""
        command = [ingot.ingot, "restart", "saves", *(elsewhere if life % 3 == 0 else [])]
    go(folder)
    done = run(ingot.ingot, "restart", folder / "saves", cwd="/")
    assert (done.stdout, done.stderr, done.returncode) == (expected, "", 0)
    assert files_in(folder) == files_in(calm)


def test_a_save_waits_for_locks_that_know_their_owner(ingot, roles, tmp_path):
    command = saving(ingot, 1, roles, "TakeAndReleaseLocks")
    for _ in range(25):
        with running(tmp_path, *command, ranks=1) as job:
            assert save(ingot, job).stderr == ""
            job.kill()
            assert "not so" not in job.finish().stderr
        command = [ingot.ingot, "restart", "saves"]
    go(tmp_path)
    succeed(*command, cwd=tmp_path)


@pytest.mark.parametrize("detail", ["away", "busy"])
def test_sigterm_saves_and_ends_the_job(ingot, roles, tmp_path, detail):
    with running(tmp_path, *saving(ingot, 3, roles, "HoldUntilTold", detail), ranks=3) as job:
        # A scheduler signals every process of the job.
        agents = succeed("pgrep", "-P", job.pid).stdout.split()
        succeed("kill", *succeed("pgrep", "-P", ",".join(agents)).stdout.split(), *agents, job.pid)
        done = job.finish()
    assert (done.returncode, done.stdout) == (128 + signal.SIGTERM, "begun\n")
    assert "it is saved, and 'ingot restart saves' goes on with it" in done.stderr
    go(tmp_path)
    assert succeed(ingot.ingot, "restart", "saves", cwd=tmp_path).stdout == "ended\n"


def test_restarts_go_on_from_the_last_periodic_save(ingot, roles, tmp_path):
    options = ["--restarts", "1", "--checkpoint-every", "1", roles, "HoldUntilTold", "crash"]
    with running(tmp_path, *saving(ingot, 2, *options), ranks=2) as job:
        eventually((tmp_path / "saves/job").exists)
        go(tmp_path)
        done = job.finish()
    assert (done.returncode, done.stdout) == (0, "begun\nended\n"), done
    assert len([*tmp_path.glob("saves/save-*")]) == 1


@pytest.mark.parametrize(
    ("detail", "named"),
    [
        ("socket", "socket"),
        ("deleted", "gone"),
        ("child", "child process"),
        ("shared", "shared"),
        *(
            (lock, "mutex, or a write lock")
            for lock in ["recursive", "checking", "robust", "writing"]
        ),
        ("dynamic", "mpicc -static"),
    ],
)
def test_what_cannot_be_saved_is_refused_by_name_and_the_job_runs_on(
    ingot, roles, tmp_path, detail, named
):
    program = compile_roles(ingot.mpicc) if detail == "dynamic" else roles
    with running(tmp_path, *saving(ingot, 2, program, "HoldUntilTold", detail), ranks=2) as job:
        refused = save(ingot, job)
        go(tmp_path)
        done = job.finish()
    assert refused.returncode == 1
    assert re.fullmatch(f"ingot: cannot save the job: rank . on .*{named}.*\n", refused.stderr)
    assert (done.returncode, done.stdout) == (0, "begun\nended\n")
    assert ("cannot be saved" in done.stderr) == (detail == "dynamic")
    assert [each.name for each in (tmp_path / "saves").iterdir()] == ["lock"]


FILLING = """
mkdir saves; mount -t tmpfs -o size=200m none saves
"$1" run --checkpoint-dir saves -n 2 "$2" HoldUntilTold &
until [ -e running-0 ] && [ -e running-1 ]; do sleep 0.02; done
"$1" checkpoint $!
cat /dev/zero >saves/ballast 2>/dev/null
"$1" checkpoint $! || "$1" status $! >/dev/null && kill -KILL $!
wait; touch go-0; "$1" restart saves
"""


def test_a_full_disk_leaves_the_previous_save_whole(ingot, roles, tmp_path):
    need_namespaces()
    done = run("unshare", "--mount", "sh", "-c", FILLING, "-", ingot.ingot, roles, cwd=tmp_path)
    assert re.fullmatch("begun\nsaved in .*/save-1\nended\n", done.stdout), done
    assert re.search("cannot save the job: .*No space left on device", done.stderr)


@pytest.fixture
def saved(ingot, roles, tmp_path):
    program = shutil.copy(roles, tmp_path / "program")
    with running(tmp_path, *saving(ingot, 2, program, "HoldUntilTold"), ranks=2) as job:
        assert save(ingot, job).returncode == 0
        assert "another job is running" in run(*saving(ingot, 1, "true"), cwd=tmp_path).stderr
    go(tmp_path)
    return tmp_path


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def test_damage_or_another_binary_is_refused_before_anything_runs(ingot, saved):
    image = saved / "saves/save-1/rank-1.image"
    assert image.stat().st_mode & 0o077 == 0
    size = image.stat().st_size
    cases = [
        (image, lambda data, at=at: flipped(data, at), "damaged")
        for at in (0, 12, 5000, size // 2, size - 1)
    ]
    cases += [
        (image, lambda data: data[: size // 2], "damaged"),
        (image, lambda data: data + b"\0", "damaged"),
        (image, lambda data: data[:8] + b"\2" + data[9:], "has format 2"),
        (saved / "saves/job", lambda data: data[:20], "damaged"),
        (
            saved / "program",
            lambda data: flipped(data, len(data) // 2),
            "not the binary that was saved",
        ),
    ]
    for path, harm, words in cases:
        whole = path.read_bytes()
        eventually(lambda: run("pgrep", "-f", saved / "program").returncode == 1)
        path.write_bytes(harm(whole))
        done = run(ingot.ingot, "restart", "saves", cwd=saved)
        path.write_bytes(whole)
        assert done.returncode != 0 and done.stdout == "" and done.stderr.count("\n") == 1, done
        assert words in done.stderr and path.name in done.stderr
    assert succeed(ingot.ingot, "restart", "saves", cwd=saved).stdout == "ended\n"


def test_mistakes_name_their_fix(ingot, saved):
    def said(*command):
        done = run(*command, cwd=saved)
        assert done.returncode != 0
        return done.stderr

    assert "holds no save" in said(ingot.ingot, "restart", "nowhere")
    assert "give only other options" in said(ingot.ingot, "restart", "saves", "./program")
    assert "needs --checkpoint-dir" in said(ingot.mpiexec, "--checkpoint-every", "5", "true")
    assert "cannot create" in said(ingot.mpiexec, "--checkpoint-dir", "program/in", "true")
    assert "holds a save" in succeed(*saving(ingot, 1, "true"), cwd=saved).stderr
    with running(saved, ingot.mpiexec, "-n", "1", "sleep", "30") as job:
        assert "without --checkpoint-dir" in save(ingot, job).stderr


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def test_the_launcher_still_serves_a_save_of_format_1(ingot, tmp_path):
    """A saved program brings its own code. This stands for one, in all that it needs of Ingot."""
    checked = base64.urlsafe_b64encode(struct.pack("<iIIII", 0, 3, 0, 0, 0)).decode().rstrip("=")
    program = tmp_path / "program"
    program.write_text(
        '#!/bin/bash\necho "$PMI_INGOT_SAVES $PMI_INGOT_RESTORE $PMI_RANK $PMI_SIZE"\n'
        f'echo "cmd=meet value={checked} problem=" >&"$PMI_FD"; head -n 1 <&"$PMI_FD"\n'
    )
    program.chmod(0o755)
    code = program.read_bytes()
    (tmp_path / "save-7").mkdir()
    header = struct.pack(
        "<8sIiiIQ4096s", b"INGOTIMG", 1, 0, 1, crc32c(code), len(code), bytes(program)
    )
    (tmp_path / "save-7/rank-0.image").write_bytes(header)
    (tmp_path / "job").write_text("ingot-saved-job 1\nsave 7\nranks 1\nevery 0\n")
    assert (
        succeed(ingot.ingot, "restart", tmp_path).stdout
        == f"{tmp_path} {tmp_path}/save-7 0 1\ncmd=met value={checked}\n"
    )
