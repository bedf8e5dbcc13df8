"""Time and memory as the work grows. Quadratic time would take these far past their timeout."""

from jobs import TCP, Job, assert_quiet, each, on_both

# Low limits let short floods pass them.
FRUGAL = {"INGOT_UNEXPECTED_LIMIT": "1m", "INGOT_EAGER_LIMIT": "1k"}


@each(
    Job(1, "FreedGeneralisedRequests"),
    Job(1, "Attributes"),
    Job(1, "InfoKeys"),
    Job(1, "ErrorClasses"),
    at_once=2,
)
def test_objects_take_linear_time(done):
    assert_quiet(done)


@each(Job(2, "CancelledSends"), Job(2, "CancelledSends scattered", TCP), at_once=1)
def test_cancelling_takes_linear_time(done):
    assert_quiet(done)


@each(
    Job(1, "IndexedType"),
    Job(1, "IndexedType gapped"),
    Job(2, "AutomaticBufferBehindOldSend"),
    at_once=2,
)
def test_memory_stays_in_proportion(done):
    assert_quiet(done)


@each(
    *on_both(Job(2, "FloodStaysWithSender small,million"), Job(2, "FloodKeepsItsOrder", FRUGAL)),
    Job(2, "FloodStaysWithSender small,tags", FRUGAL),
    Job(2, "FloodStaysWithSender synchronous", FRUGAL),
    Job(2, "FloodStaysWithSender synchronous,tags", FRUGAL | TCP),
    Job(2, "FloodStaysWithSender large,tags", FRUGAL),
    Job(2, "FloodIsTakenNewestFirst small,tags", FRUGAL),
    Job(2, "FloodIsProbedThrough small,tags", FRUGAL),
    Job(2, "FloodOutlivesItsRequests small", FRUGAL),
    Job(2, "FloodIsThinned small", FRUGAL),
    Job(2, "FloodIsThinned synchronous,tags", FRUGAL | TCP),
    at_once=1,
)
def test_unmatched_sends_stay_with_the_sender_and_block_nothing(done):
    assert_quiet(done)
