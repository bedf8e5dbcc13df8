"""The detectors spare every legal program, and a death leaves no survivor waiting."""

from jobs import TCP, TIMEOUT, Job, assert_quiet, each, on_both
from support import run, start

PROC_ABORTED = 58
LONG_GRACE = {"INGOT_GRACE_MS": "1000000"}
CALLBACKS = ["reduction", "reduction,immediate", "attribute", "handler", "query", "completion"]
DEATHS = [
    "allreduce",
    "allreduce,absent",
    "immediate,absent",
    "alltoall,absent",
    "allgather,absent",
]


@each(
    *on_both(Job(5, "GroupsWithEqualTags")),
    Job(5, "GroupsWithEqualTags named"),
    Job(5, "GroupBesideImmediateCollectives"),
    Job(5, "PersistentInAnyOrder"),
    Job(5, "Intercommunicators"),
    Job(5, "Intercommunicators creating"),
    Job(5, "Intercommunicators creating,named"),
    Job(5, "MatchingCallsThatLookUnlike"),
    Job(5, "FarAhead"),
    *(Job(2, f"SlowCallbackBesideReceive {kind}") for kind in CALLBACKS),
    Job(2, "SlowCallbackBesideReceive reduction", TCP),
    Job(2, "SlowReductionAlone"),
    at_once=32,
)
def test_a_legal_program_raises_no_alarm(done):
    assert_quiet(done)


@each(Job(2, "DeadlockAfterCallback"), Job(2, "FloodHidesNoDeadlock"))
def test_past_callbacks_and_held_sends_hide_no_deadlock(done):
    assert done.returncode == 1 and done.stderr.startswith("ingot: deadlock")


def test_settings_turn_both_detectors_off(ingot):
    job = [ingot.mpiexec, "-n", "2", ingot.troubles]
    assert_quiet(run(*job, "both-send", env={"INGOT_MISMATCH": "0"}, timeout=TIMEOUT))
    env = {"INGOT_MISMATCH": "0", "INGOT_DEADLOCK": "0", "INGOT_WAIT_REPORT": "1"}
    with start(*job, "other-call", env=env) as stuck:
        lines = [stuck.stderr.readline() for _ in range(2)]
        stuck.terminate()
    assert all("has waited 1 s" in line for line in lines), lines


@each(
    *on_both(*(Job(4, f"DeathAmidCollectives {how}", LONG_GRACE) for how in DEATHS)),
    at_once=4,
)
def test_survivors_leave_a_collective_without_each_others_help(done):
    assert done.stdout == f"{PROC_ABORTED}\n" * 3, done.stderr
    assert done.returncode == 142 and "rank 2" in done.stderr
