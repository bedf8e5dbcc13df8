"""What an 8-byte message costs on shared memory, counted by callgrind."""

import os
import re

import pytest
from support import ROOT, need, need_programs, succeed

MESSAGES = 2000
MOST_INSTRUCTIONS = {"send": 120, "receive": 210}


def count(ingot, folder, *arguments, beside=()):
    need_programs("valgrind")
    need(len(os.sched_getaffinity(0)) >= 2, "ranks that share a processor take another path")
    source = ROOT / "tools/bench/instructions.c"
    succeed(ingot.mpicc, "-O2", source, *beside, "-o", folder / "program")
    callgrind = [
        "valgrind",
        "--tool=callgrind",
        "--toggle-collect=Counted*",
        "--collect-systime=yes",
    ]
    job = [*callgrind, "--callgrind-out-file=rank%q{PMI_RANK}", "./program", "turn", *arguments]
    # The progress thread would take messages from the ring while their receiver awaits its turn.
    # Each call's handshake with it is still counted.
    env = {"INGOT_TRANSPORTS": "shm", "INGOT_PROGRESS": "0"}
    succeed(ingot.mpiexec, "-n", "2", *job, cwd=folder, env=env)
    return {name: folder / f"rank{rank}" for rank, name in enumerate(MOST_INSTRUCTIONS)}


@pytest.fixture(scope="module", params=[[], ["busy"]], ids=["plain", "busy"])
def profiles(ingot, tmp_path_factory, request):
    return count(ingot, tmp_path_factory.mktemp("counts"), *request.param)


def totals_of(profile):
    """Instructions, and system calls."""
    return [*map(int, re.search(r"^totals: (.*)", profile.read_text(), re.M)[1].split()), 0]


@pytest.mark.parametrize("call", MOST_INSTRUCTIONS)
def test_it_is_short_and_makes_no_allocation_or_system_call(profiles, call):
    totals = totals_of(profiles[call])
    print(call, totals[0] / MESSAGES)
    assert 20 < totals[0] / MESSAGES <= MOST_INSTRUCTIONS[call]
    # Once in many thousand messages, the worker looks for new connections.
    assert totals[1] < MESSAGES / 100
    functions = succeed("callgrind_annotate", "--threshold=100", profiles[call]).stdout
    ran = "".join(re.findall(r"^ *[1-9].*\n", functions, re.M))
    assert "PMPI_" in ran and not re.search("malloc|operator new", ran)


def of_the_caller(profile):
    listed = succeed("callgrind_annotate", "--show=Ir", "--threshold=100", profile).stdout
    own = re.search(r"^ *([\d,]+) .*:CountedSends ", listed, re.M)[1]
    return int(own.replace(",", "")) / MESSAGES, listed


@pytest.mark.parametrize("binding", ["MODULE", "F08"])
def test_a_send_from_fortran_costs_little_more(ingot, tmp_path_factory, binding):
    in_c, folder = tmp_path_factory.mktemp("c"), tmp_path_factory.mktemp("fortran")
    source = ROOT / "tests/fortran/counted.F90"
    succeed(ingot.mpifort, "-O2", f"-D{binding}", "-c", source, cwd=folder)
    profiles = (
        count(ingot, folder, beside=[folder / "counted.o"])["send"],
        count(ingot, in_c)["send"],
    )
    more = (totals_of(profiles[0])[0] - totals_of(profiles[1])[0]) / MESSAGES
    (fortran, listed), (c, _) = map(of_the_caller, profiles)
    print(binding, more, fortran - c)
    assert "mpi_send_" in listed
    # For mpi_f08 the compiler has the caller fill in an array descriptor.
    assert round(more - (fortran - c if binding == "F08" else 0)) <= 15
