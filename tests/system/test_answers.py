"""Small questions, and what comes of erroneous calls and of callbacks that throw."""

from jobs import TIMEOUT, Job, assert_quiet, each
from support import ROOT, run, succeed


@each(
    Job(2, "OnlySupportedKindsAreReported"),
    Job(3, "SharedQueryFindsLowestSegment"),
    Job(1, "ErrorCodesGoInOrder"),
    Job(1, "HalfPrecisionMatchesItsSize"),
    Job(3, "ShiftByLeastInt"),
    Job(1, "HandlerChoosesTheCode"),
)
def test_small_questions_get_the_standards_answer(done):
    assert_quiet(done)


@each(
    *(Job(4, f"LeaderFailsItsGroup {fault}") for fault in ["bridge", "range", "member", "groups"]),
    *(Job(2, f"NestingHasALimit {kind}") for kind in ["struct", "unused", "dup", "resized"]),
    Job(2, "AliasedBuffers"),
    Job(1, "EveryErrorKeepsItsCause"),
)
def test_erroneous_calls_return_an_error(done):
    assert_quiet(done)


# Among 4 ranks, small blocking calls have no schedule. Among 9, blocks pass through other ranks.
@each(
    *(Job(4, f"CountsDisagree {call}") for call in ["bcast", "allreduce"]),
    *(Job(9, f"CountsDisagree {call}") for call in ["scatter", "gather", "alltoall"]),
    *(
        Job(7, f"CountsDisagree {call},immediate")
        for call in ["bcast", "reduce", "allreduce", "scan"]
    ),
    at_once=2,
)
def test_counts_that_disagree_give_errors_and_never_wrong_data(done):
    assert_quiet(done)


def test_exceptions_pass_through_the_shared_library(ingot, tmp_path):
    source, program, lib = ROOT / "tests/system/thrower.cc", tmp_path / "app", ingot.prefix / "lib"
    link = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lmpi_abi"]
    succeed("c++", f"-I{ingot.prefix}/include", source, *link, "-o", program)
    done = run(ingot.mpiexec, "-n", "2", program, timeout=TIMEOUT)
    assert_quiet(done, "copy\ndelete\nhandler\nquery\nreduction\nevery one\n")
