"""Runs the roles in roles/. Many of them mostly sleep, so a test's cases all start at once."""

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest
from support import ROOT, run, succeed

TIMEOUT = 60
TCP = {"INGOT_TRANSPORTS": "tcp", "INGOT_TCP_INTERFACES": "lo"}


class Job(NamedTuple):
    ranks: int
    words: str  # The role, and its detail.
    env: dict = {}
    options: tuple = ()  # For mpiexec.

    def __str__(self):
        transport = ["tcp"] if TCP.items() <= self.env.items() else []
        seed = [self.env["SEED"]] if "SEED" in self.env else []
        return "-".join([*self.words.split(), str(self.ranks), *transport, *seed])

    def run(self, ingot, program, folder):
        command = [ingot.mpiexec, *self.options, "-n", self.ranks, program, *self.words.split()]
        return run(*command, env=self.env, cwd=folder, timeout=TIMEOUT)


def on_both(*jobs):
    """The jobs on shared memory, and again on TCP."""
    return [*jobs, *(job._replace(env={**job.env, **TCP}) for job in jobs)]


@functools.cache
def compile_roles(mpicc, *flags):
    program = mpicc.parents[1] / "".join(["roles", *flags])
    sources = sorted((ROOT / "tests/system/roles").glob("*.c"))
    built = succeed(mpicc, "-O0", "-Wall", "-Wextra", "-pthread", *flags, *sources, "-o", program)
    assert built.stderr == ""
    return program


def each(*jobs, at_once=16):
    """Makes a check of a finished job into a test, with a case for each of the jobs."""

    def make_test(check):
        outcomes = {}

        @pytest.mark.parametrize("job", jobs, ids=str)
        def test(job, request, ingot, tmp_path_factory):
            if not outcomes:
                program, pool = compile_roles(ingot.mpicc), ThreadPoolExecutor(at_once)
                for case in request.session.items:
                    if case.function is test:
                        chosen, folder = case.callspec.params["job"], tmp_path_factory.mktemp("job")
                        outcomes[str(chosen)] = pool.submit(chosen.run, ingot, program, folder)
                pool.shutdown(wait=False)
            check(outcomes[str(job)].result())

        return test

    return make_test


def assert_quiet(done, output=""):
    assert (done.stderr, done.stdout, done.returncode) == ("", output, 0), done
