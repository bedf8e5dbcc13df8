"""Collectives through a node's shared memory."""

import re

from jobs import Job, assert_quiet, compile_roles, each
from support import succeed


def test_a_large_node_opens_few_rings_and_sends_no_more_messages(ingot, tmp_path):
    def counts(detail):
        job = Job(192, f"RunEveryDenseCollective {detail}", {"INGOT_REPORT": "1"})
        done = job.run(ingot, compile_roles(ingot.mpicc), tmp_path)
        assert done.returncode == 0, done.stderr[-2000:]
        messages = sum(map(int, re.findall(r"shm (\d+) messages", done.stderr)))
        return messages, *map(int, done.stdout.split())

    messages, segments, kibibytes = counts("again")
    print(f"{messages} messages; a rank maps {segments} segments, and has {kibibytes} KiB of them")
    assert messages == counts("once")[0]
    assert segments <= 40
    assert kibibytes <= 1024


@each(Job(3, "ManyCommunicatorsShareOrSend"))
def test_messages_take_over_when_a_process_has_its_fill_of_shared_memory(done):
    assert_quiet(done)


@each(Job(3, "DieBeforeAMeeting", {"INGOT_GRACE_MS": "20000"}))
def test_the_others_learn_of_a_death(done):
    assert done.stdout == "told\ntold\n", done


@each(Job(3, "MeetForDifferentCalls"))
def test_different_calls_are_named(done):
    assert done.returncode != 0 and "mismatched collectives" in done.stderr, done


@each(Job(3, "StayAwayFromAMeeting"))
def test_a_deadlock_is_reported(done):
    assert done.returncode != 0 and "deadlock" in done.stderr and "MPI_Barrier" in done.stderr, done


def test_it_is_the_lower_half_among_several_nodes(ingot, remote_shell):
    for layout in (["-H", "a:5,b:1,c:3"], ["-H", "a:3,b:4", "--map-by", "node"]):
        command = [ingot.mpiexec, "--rsh", remote_shell, *layout, ingot.suite]
        assert "PASSED" in succeed(*command, "--gtest_filter=OnNode.*").stdout
