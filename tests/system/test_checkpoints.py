"""The example solver, killed, starved and given damaged files. KILLS sets the number of kills."""

import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from support import ROOT, need_namespaces, run, start, succeed


def solve(ingot, folder, steps=30, ranks=2, cells=16):
    return run(ingot.mpiexec, "-n", ranks, ingot.solver, folder, steps, 10, cells)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.glob("*/*")}


def children_of(process):
    try:
        return Path(f"/proc/{process}/task/{process}/children").read_text().split()
    except OSError:
        return []


@pytest.fixture
def digest(ingot, tmp_path):
    return solve(ingot, tmp_path / "undisturbed", 50).stdout


def test_killed_at_any_moment_it_ends_with_the_same_bits(ingot, tmp_path):
    job = [
        ingot.mpiexec,
        "-n",
        "3",
        "--restarts",
        "1",
        ingot.solver,
        tmp_path / "saves",
        300,
        5,
        50000,
    ]
    began = time.monotonic()
    expected = succeed(*job).stdout
    seconds = time.monotonic() - began
    kills = during_saves = seed = 0
    while kills < int(os.environ.get("KILLS", "6")):
        chance = random.Random(seed := seed + 1)
        shutil.rmtree(tmp_path / "saves")
        launcher = start(*job)
        time.sleep(chance.random() * seconds)
        ranks = [rank for agent in children_of(launcher.pid) for rank in children_of(agent)]
        saving = any((tmp_path / "saves").glob("*/*.partial"))
        if len(ranks) == 3:
            run("kill", f"-{int(signal.SIGKILL)}", chance.choice(ranks))
        output, said = launcher.communicate(timeout=120)
        assert output.endswith(expected), f"seed {seed}: {said}"
        if "starting the job again (1 of 1)" in said:
            assert launcher.returncode == 0 and "warning" not in said, f"seed {seed}: {said}"
            kills, during_saves = kills + 1, during_saves + saving
    print(f"{kills} kills, {during_saves} of them during a save")


def test_restarts_run_out(ingot):
    done = run(ingot.mpiexec, "-n", "2", "--restarts", "2", ingot.actor, "abort")
    assert done.returncode == 42 and done.stderr.count("called MPI_Abort") == 3


def test_format_1_still_restores(ingot, tmp_path, digest):
    shutil.copytree(ROOT / "tests/system/checkpoint-format-1", tmp_path / "old")
    done = solve(ingot, tmp_path / "old", 50)
    assert (done.stdout, done.stderr) == ("resuming at step 30\n" + digest, "")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"\1\0\0\0", b"\3\0\0\0", 1)),
        lambda path: path.write_bytes(path.read_bytes()[:99] + b"oops" + path.read_bytes()[103:]),
        lambda path: shutil.copy(path.parents[2] / "undisturbed/rank-1/5.ckpt", path),
        lambda path: shutil.copy(path.parents[1] / "rank-0/3.ckpt", path),
    ],
    ids=["missing", "short", "header", "data", "other save", "other rank"],
)
def test_damage_falls_back_to_the_one_before(ingot, tmp_path, digest, spoil):
    solve(ingot, tmp_path / "saves")
    spoil(tmp_path / "saves/rank-1/3.ckpt")
    done = solve(ingot, tmp_path / "saves", 50)
    assert done.stdout == "resuming at step 20\n" + digest
    assert "rank-1/3.ckpt" in done.stderr and "using checkpoint 2" in done.stderr


@pytest.mark.parametrize(("unpublished", "step"), [([1], 30), ([0, 1], 20)])
def test_a_save_counts_once_any_rank_has_published(ingot, tmp_path, digest, unpublished, step):
    solve(ingot, tmp_path / "saves")
    for rank in unpublished:
        part = tmp_path / f"saves/rank-{rank}/3.ckpt"
        part.rename(part.with_suffix(".partial"))
    done = solve(ingot, tmp_path / "saves", 50)
    assert (done.stdout, done.stderr) == (f"resuming at step {step}\n" + digest, "")


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"ranks": 3}, "was saved by 2 ranks, and this job has 3"),
        ({"ranks": 1}, "was saved by 2 ranks, and this job has 1"),
        ({"cells": 17}, "region 'rod' has 136 bytes, but 128 in"),
    ],
)
def test_another_shape_is_refused_and_nothing_is_lost(ingot, tmp_path, change, text):
    solve(ingot, tmp_path)
    before = files_in(tmp_path)
    done = solve(ingot, tmp_path, 50, **change)
    assert done.returncode != 0 and text in done.stderr
    assert files_in(tmp_path) == before


def test_with_none_whole_it_does_not_quietly_start_afresh(ingot, tmp_path):
    solve(ingot, tmp_path)
    shutil.rmtree(tmp_path / "rank-1")
    assert "no checkpoint is whole" in solve(ingot, tmp_path).stderr


def test_a_full_disk_loses_nothing(ingot, tmp_path):
    need_namespaces()
    job = f"{ingot.mpiexec} -n 2 {ingot.solver} {tmp_path}"
    script = f"mount -t tmpfs -o size=1m none {tmp_path}; {job} 90 10 25000; {job} 20 10 25000"
    done = run("unshare", "--mount", "sh", "-c", script)
    assert "No space left on device" in done.stderr and "MPI_ERR_NO_SPACE" in done.stderr
    assert done.returncode == 0 and done.stdout.startswith("resuming at step 20\n")
