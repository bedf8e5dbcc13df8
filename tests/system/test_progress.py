"""Calls that must not wait for another rank, and waits that must end."""

import pytest
from jobs import Job, assert_quiet, each, on_both
from support import need, succeed

NO_THREAD = {"INGOT_PROGRESS": "0"}
SPINS = ["fetch,test", "get,wait", "test", "testall", "status", "probe", "nobody", "arrived"]


@each(
    Job(2, "DescriptorRacesHangUp"),
    Job(2, "DescriptorRacesHangUp reset"),
    Job(2, "DescriptorRacesHangUp connecting"),
    Job(2, "HangUpIsNotBlamedOnDescriptors"),
    Job(2, "WindowLacksDescriptors"),
)
def test_shared_memory_is_handed_over_or_the_cause_is_named(done):
    assert_quiet(done)


@each(*(Job(2, f"SpinningMakesProgress {calls}", NO_THREAD) for calls in SPINS), at_once=2)
def test_a_rank_that_spins_serves_the_others(done):
    assert_quiet(done)


@each(
    *on_both(Job(2, "PostBehindPendingSends")),
    Job(3, "WriterAmongReaders"),
    Job(3, "ReaderAwaitsLaterReader"),
)
def test_epochs_begin(done):
    assert_quiet(done)


@each(
    *on_both(Job(2, "UnstartedPartitions")),
    Job(2, "EmptyPartitionsAwaitTheirSender"),
    Job(2, "EmptyPartitionsAwaitTheirSender none"),
)
def test_partitions_match_and_arrive_in_turn(done):
    assert_quiet(done)


@pytest.fixture
def direct_copy(ingot):
    probed = succeed(ingot.ingot, "probe").stdout
    need("large messages direct copy" in probed, "cross-memory copy is denied")


@pytest.mark.usefixtures("direct_copy")
@each(*(Job(2, f"ReceiveFromAbsentSender {when}", NO_THREAD) for when in ["", "posted"]))
def test_a_large_message_on_a_node_needs_only_its_receiver(done):
    assert_quiet(done)


AWAY = ["Exchange", "ThreadedExchange", "Burst", "Allreduce", "PassiveTarget", "Fork"]


@each(
    *on_both(*(Job(2, f"{what}WhileAway") for what in AWAY)),
    *on_both(Job(2, "UserOperationAwaitsTheProgram")),
    Job(2, "WriteWhileAway"),
    Job(2, "CountThreads"),
    Job(2, "CountThreads alone", NO_THREAD),
    at_once=4,
)
def test_a_thread_advances_what_a_rank_has_started(done):
    assert_quiet(done)
