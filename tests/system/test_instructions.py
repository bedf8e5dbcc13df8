"""What an 8-byte message costs on shared memory, counted by callgrind."""

import os
import re

import pytest
from support import ROOT, need, need_programs, succeed

MESSAGES = 2000
MOST_INSTRUCTIONS = {"send": 120, "receive": 210}


@pytest.fixture(scope="module", params=[[], ["busy"]], ids=["plain", "busy"])
def profiles(ingot, tmp_path_factory, request):
    need_programs("valgrind")
    need(len(os.sched_getaffinity(0)) >= 2, "ranks that share a processor take another path")
    folder = tmp_path_factory.mktemp("counts")
    succeed(ingot.mpicc, "-O2", ROOT / "tools/bench/instructions.c", "-o", folder / "program")
    callgrind = [
        "valgrind",
        "--tool=callgrind",
        "--toggle-collect=Counted*",
        "--collect-systime=yes",
    ]
    job = [*callgrind, "--callgrind-out-file=rank%q{PMI_RANK}", "./program", "turn", *request.param]
    # The progress thread would take messages from the ring while their receiver awaits its turn.
    # Each call's handshake with it is still counted.
    env = {"INGOT_TRANSPORTS": "shm", "INGOT_PROGRESS": "0"}
    succeed(ingot.mpiexec, "-n", "2", *job, cwd=folder, env=env)
    return {name: folder / f"rank{rank}" for rank, name in enumerate(MOST_INSTRUCTIONS)}


@pytest.mark.parametrize("call", MOST_INSTRUCTIONS)
def test_it_is_short_and_makes_no_allocation_or_system_call(profiles, call):
    line = re.search(r"^totals: (.*)", profiles[call].read_text(), re.M)[1]
    totals = [*map(int, line.split()), 0]  # Instructions, and system calls if there were any.
    print(call, totals[0] / MESSAGES)
    assert 20 < totals[0] / MESSAGES <= MOST_INSTRUCTIONS[call]
    # Once in many thousand messages, the worker looks for new connections.
    assert totals[1] < MESSAGES / 100
    functions = succeed("callgrind_annotate", "--threshold=100", profiles[call]).stdout
    ran = "".join(re.findall(r"^ *[1-9].*\n", functions, re.M))
    assert "PMPI_" in ran and not re.search("malloc|operator new", ran)
