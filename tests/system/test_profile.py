"""The profile, its findings and its trace, against programs whose every call is known."""

import json
import os
import re

import pytest
from jobs import TCP, compile_roles
from support import ROOT, from_conda, need, run, succeed

ROUNDS, LARGE = 20, 8 << 15


@pytest.fixture
def profiled(ingot, tmp_path):
    def profile(ranks, *words, options=(), env=None):
        command = [ingot.mpiexec, "--profile", "out", *options, "-n", ranks]
        done = run(*command, compile_roles(ingot.mpicc), *words, env=env, cwd=tmp_path)
        return done, json.loads((tmp_path / "out/profile.json").read_text())

    return profile


def counted(rank):
    return {name: (each["count"], each["bytes"]) for name, each in rank["calls"].items()}


def test_every_call_and_byte_is_counted_but_while_it_is_paused(profiled, tmp_path):
    done, profile = profiled(3, "MakeKnownCalls")
    assert done.returncode == 0, done
    passed = ROUNDS * (8 + LARGE)
    for number, rank in enumerate(profile["ranks"]):
        once = "Init_thread Comm_dup Comm_set_name Type_contiguous Type_commit Comm_free Finalize"
        assert counted(rank) == {f"MPI_{name}": (1, 0) for name in once.split()} | {
            "MPI_Send": (2 * ROUNDS, passed),
            "MPI_Irecv": (2 * ROUNDS, passed),
            "MPI_Wait": (2 * ROUNDS, 0),
            "MPI_Alltoallv": (1, 3 * 12 * (number + 1)),
            "MPI_Allgather": (1, 60),
        }
        assert rank["rank"] == number and 0 < rank["mpi_seconds"] <= rank["seconds"]
    traffic = {(each["from"], each["to"]): each for each in profile["traffic"]}
    assert traffic[0, 1]["transport"] == "shm" and passed <= traffic[0, 1]["bytes"] < passed + 800
    [site] = [each for each in profile["sites"] if each["function"] == "MPI_Send"]
    assert (site["caller"], site["count"]) == ("PassOn", 6 * ROUNDS)
    [named] = [each for each in profile["communicators"] if each["name"].startswith("<img")]
    assert named["bytes"] == 6 * ROUNDS * LARGE
    assert {"from": LARGE, "below": 2 * LARGE, "count": 3 * ROUNDS} in profile["sizes"]
    assert sorted(os.listdir(tmp_path / "out")) == ["profile.json", "report.html"]


@pytest.mark.parametrize(("ranks", "env"), [(2, {}), (4, {}), (7, {}), (7, TCP)], ids=str)
def test_a_late_rank_is_named_even_by_those_that_never_hear_from_it(profiled, ranks, env):
    done, profile = profiled(ranks, "BeLate", env=env)
    finding = rf"ranks spent \d+% of the run waiting for rank {ranks - 2} in MPI_Allreduce"
    [late] = [each for each in profile["findings"] if "waiting" in each]
    assert re.fullmatch(finding + ", called from Solve", late) and f"ingot: {late}\n" in done.stderr
    caused = [each["caused_wait_seconds"] for each in profile["ranks"]]
    assert caused[ranks - 2] > sum(caused) / 2


@pytest.mark.parametrize("awaited", ["receive", "send", "barrier", "probe"])
def test_a_loop_of_tests_is_charged_to_the_rank_that_it_waits_for(profiled, awaited):
    tester, late = profiled(2, "KeepTesting", awaited)[1]["ranks"]
    testing = tester["calls"]["MPI_Iprobe" if awaited == "probe" else "MPI_Testall"]["seconds"]
    assert testing / 2 < tester["wait_seconds"] <= tester["mpi_seconds"]
    assert late["caused_wait_seconds"] > testing / 2


def test_a_healthy_job_has_no_finding(profiled):
    need(len(os.sched_getaffinity(0)) >= 2, "two ranks on one processor are not healthy")
    done, profile = profiled(2, "TakeTurns")
    assert (done.stderr, profile["findings"]) == ("", [])


def test_a_rank_that_falls_back_to_tcp_is_named(ingot, profiled):
    first = [
        "-n",
        2,
        compile_roles(ingot.mpicc),
        "MakeKnownCalls",
        ":",
        "-env",
        "INGOT_TRANSPORTS",
        "tcp",
    ]
    _, profile = profiled(1, "MakeKnownCalls", options=first, env={"INGOT_TCP_INTERFACES": "lo"})
    for each in profile["traffic"]:
        assert each["transport"] == ("tcp" if 2 in (each["from"], each["to"]) else "shm")
    assert any(
        re.search("went over TCP within a host.*rank 2 ", each) for each in profile["findings"]
    )


def test_ranks_on_one_core_are_named(ingot, tmp_path):
    job = [ingot.mpiexec, "--profile", tmp_path, "-n", 2, ingot.hello]
    done = succeed("taskset", "-c", min(os.sched_getaffinity(0)), *job)
    assert re.search("^ingot: ranks 0, 1 on .* share one core", done.stderr, re.M)


@pytest.mark.parametrize(("detail", "options"), [("abort", []), ("hang", ["--timeout", "2"])])
def test_a_job_that_is_ended_leaves_what_it_had(profiled, detail, options):
    done, profile = profiled(3, "NeverFinish", detail, options=options)
    assert done.returncode != 0 and "did not reach MPI_Finalize" in done.stderr
    assert [counted(each)["MPI_Send"] for each in profile["ranks"]] == [(ROUNDS, 8 * ROUNDS)] * 3
    assert detail == "abort" or "waiting for rank 2 in MPI_Barrier" in profile["findings"][0]


@pytest.mark.parametrize("role", ["MakeKnownCalls", "NeverFinish abort"])
def test_it_is_written_under_another_launcher(ingot, tmp_path, role):
    hydra = [from_conda("mpich5") / "bin/mpiexec.hydra", "-launcher", "fork", "-n", 3]
    run(*hydra, compile_roles(ingot.mpicc), *role.split(), env={"INGOT_PROFILE": str(tmp_path)})
    ranks = json.loads((tmp_path / "profile.json").read_text())["ranks"]
    assert len(ranks) == 3 and counted(ranks[2])["MPI_Send"][0] >= ROUNDS


@pytest.mark.parametrize("binding", ["include 'mpif.h'", "use mpi", "use mpi_f08"])
def test_a_fortran_call_belongs_to_its_own_caller(ingot, tmp_path, binding):
    (tmp_path / "a.f90").write_text(
        f"subroutine solve\n{binding}\ninteger e, x\ncall MPI_Init(e)\n"
        "call MPI_Bcast(x, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, e)\ncall MPI_Finalize(e)\nend\n"
        "program a\ncall solve\nend\n"
    )
    succeed(ingot.mpifort, "a.f90", cwd=tmp_path)
    succeed("./a.out", cwd=tmp_path, env={"INGOT_PROFILE": "."})
    sites = json.loads((tmp_path / "profile.json").read_text())["sites"]
    assert [(e["caller"], e["bytes"]) for e in sites if e["function"] == "MPI_Bcast"] == [
        ("solve_", 4)
    ]


def test_an_unwritable_folder_is_an_error_at_the_start(ingot):
    done = run(ingot.mpiexec, "--profile", ROOT / "README.md/out", "-n", 2, ingot.hello)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "README.md/out" in done.stderr and "give another folder" in done.stderr


def test_memory_does_not_grow_with_the_run(profiled):
    def kibibytes(rounds):
        env = {"ROUNDS": str(rounds), "INGOT_TRACE_LIMIT": "2000"}
        return int(profiled(2, "CallForLong", options=["--trace"], env=env)[0].stdout.split()[0])

    assert kibibytes(60000) - kibibytes(2000) < 700


def test_the_trace_has_each_call_and_an_arrow_for_each_message(profiled, tmp_path):
    _, profile = profiled(3, "BeLate", options=["--trace"])
    events = json.loads((tmp_path / "out/trace.json").read_text())["traceEvents"]
    calls = [each for each in events if each["name"] == "MPI_Allreduce"]
    assert len(calls) == 3 * 150 and all(each["dur"] > 0 for each in calls)
    starts, ends = ({each["id"]: each for each in events if each["ph"] == ph} for ph in "sf")
    assert len(starts) == sum(each["messages"] for each in profile["traffic"])
    for number, start in starts.items():
        assert start["pid"] != ends[number]["pid"] and start["ts"] < ends[number]["ts"] + 50


def test_the_trace_is_bounded_and_says_what_it_dropped(profiled, tmp_path):
    done, _ = profiled(
        2, "CallForLong", options=["--trace"], env={"ROUNDS": "500", "INGOT_TRACE_LIMIT": "100"}
    )
    trace = json.loads((tmp_path / "out/trace.json").read_text())
    assert sum(each["ph"] == "X" for each in trace["traceEvents"]) == 100
    assert f"dropped its last {trace['otherData']['dropped_events']} events" in done.stderr
