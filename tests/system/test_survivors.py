"""ULFM: jobs that outlive their ranks."""

import re

from jobs import TCP, Job, compile_roles, each, on_both
from support import run, succeed

FT = ("--with-ft", "ulfm")


def deaths(done):
    """How many ranks a job that has passed has lost. It must have printed nothing else."""
    lines = done.stderr.splitlines()
    assert done.returncode == 0 and all(line.endswith("goes on without it") for line in lines), done
    return len(lines)


@each(
    *on_both(
        *(
            Job(7, f"OutliveRandomDeaths {work}", {"SEED": str(seed), "WITHIN_MS": "150"}, FT)
            for work in ("agreeing", "working")
            for seed in range(1, 15)
        )
    ),
    at_once=2,
)
def test_survivors_of_random_deaths_all_agree(done):
    assert deaths(done) == 5
    first, second = done.stdout.split()
    assert first == second


@each(*on_both(Job(4, "ReplaceTheDead", {}, FT)))
def test_shrink_and_spawn_give_a_job_its_size_back(done):
    assert deaths(done) == 2 and done.stdout == "whole\n" * 4


def test_a_lost_host_is_replaced_on_the_others(ingot, remote_shell):
    job = [ingot.mpiexec, *FT, "--rsh", remote_shell, "-H", "a:1,b:1,c:2"]
    done = run(*job, compile_roles(ingot.mpicc), "ReplaceTheDead", "host", env=TCP)
    assert (done.returncode, done.stdout) == (0, "whole\n" * 4), done
    assert done.stderr.count("goes on without it") >= 2
    assert re.search("rank 0 on a is lost", done.stderr)


@each(
    *on_both(
        *(
            Job(3, role, {}, FT)
            for role in ("AcknowledgeADeath", "DieBeforeInit", "DieHoldingALock")
        )
    )
)
def test_a_death_fails_only_what_needs_that_rank(done):
    assert deaths(done) == 1


def test_a_revocation_stays_within_its_communicator(ingot):
    for options in (FT, ()):
        succeed(ingot.mpiexec, *options, "-n", 4, compile_roles(ingot.mpicc), "RevokeOneHalf")


@each(*on_both(Job(5, "RevokeAtBirth", {}, FT), Job(4, "RevokeAtBirth")))
def test_a_revocation_may_come_before_its_communicator(done):
    assert deaths(done) == 0


def test_a_job_with_no_survivor_fails(ingot):
    done = run(ingot.mpiexec, *FT, "-n", 2, "sh", "-c", "exit 3")
    assert done.returncode == 3 and "no rank has survived" in done.stderr
