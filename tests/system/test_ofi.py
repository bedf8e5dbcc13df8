"""libfabric on its software providers, and over verbs in a guest."""

import json
import shutil

import pytest
from conftest import install
from guests import COLLECTIVES, PAIR, SUITE, scenes_of
from jobs import compile_roles
from support import ROOT, bazel, carriers, run, succeed

FLAGS = ["--transports=shm,tcp,verbs,ofi"]
ON_LOOPBACK = {"FI_TCP_IFACE": "lo", "INGOT_TRANSPORTS": "ofi"}
VERBS = (
    "INGOT_REPORT=1 INGOT_TRANSPORTS=ofi INGOT_OFI_PROVIDER='verbs;ofi_rxm' FI_VERBS_IFACE=rail0"
)
BOOTS = {
    "roce": (
        ["--nodes", "2"],
        {
            "suite": f"{VERBS} {PAIR} {SUITE}",
            "collectives": f"{VERBS} {PAIR} {COLLECTIVES}",
            "random": f"{VERBS} $mpiexec -n 3 $random --light --programs 2 --seed 7000",
            "default": f"INGOT_REPORT=1 {PAIR} $hello",
        },
    )
}


@pytest.fixture(scope="module")
def ofi(ingot, tmp_path_factory):
    built = {"suite": "//tests/mpi:suite", "random": "//tests/random:random_programs"}
    return install(tmp_path_factory.mktemp("ofi"), FLAGS, built, ["-static"])


@pytest.fixture(scope="module")
def scene(ofi, tmp_path_factory):
    return scenes_of(ofi, BOOTS, tmp_path_factory)


def over(provider, **more):
    return {**ON_LOOPBACK, "INGOT_OFI_PROVIDER": provider, **more}


def test_it_is_static_and_the_default_build_has_none_of_it(ingot, ofi):
    assert "no dynamic section" in succeed("readelf", "-d", ofi.ingot).stdout
    assert "fi_getinfo" in succeed("nm", ofi.ingot).stdout
    assert "fi_getinfo" not in succeed("nm", ingot.ingot).stdout


def test_the_probe_explains_each_provider(ofi):
    def probe(env):
        return json.loads(succeed(ofi.ingot, "probe", "--json", env=env).stdout)["components"][-1]

    found = probe({"FI_TCP_IFACE": "lo"})
    assert not found["usable"] and "no Slingshot, EFA or Omni-Path adapter" in found["reason"]
    providers = {each["name"]: each for each in found["devices"]}
    assert providers["tcp"]["domain"] == "lo" and "names it" in providers["shm"]["used"]
    chosen = probe(over("tcp"))
    assert chosen["usable"] and chosen["devices"][0]["used"] == "yes"


def test_a_provider_is_used_only_if_asked_for_and_must_then_work(ofi):
    job = [ofi.mpiexec, "-n", "2", ofi.hello]
    assert carriers(run(*job, env={"INGOT_TRANSPORTS": "^shm", "INGOT_REPORT": "1"})) == {"tcp"}
    for provider, text in (("efa", "no device"), ("tpc", "the providers here are ")):
        done = run(*job, env={"INGOT_OFI_PROVIDER": provider})
        assert done.returncode == 1 and text in done.stderr


@pytest.mark.parametrize("provider", ["tcp", "shm"])
def test_the_suite_passes(ofi, provider):
    job = [ofi.mpiexec, "-n", "3", ofi.suite, "--threads", "--light", "--gtest_filter=-Huge.*"]
    assert carriers(run(*job, env=over(provider, INGOT_REPORT="1"), timeout=600)) == {"ofi"}


@pytest.mark.parametrize("provider", ["tcp", "shm"])
def test_random_programs_pass_in_silence(ofi, provider):
    job = [ofi.mpiexec, "-n", "4", ofi.random, "--threads", "--seed", "7100", "--programs", "10"]
    assert succeed(*job, env=over(provider), timeout=600).stderr == ""


def test_spawned_jobs_talk_to_their_parents(ofi):
    job = [ofi.mpiexec, "-n", "2", compile_roles(ofi.mpicc), "SpawnTwoGenerations"]
    assert carriers(run(*job, env=over("tcp", INGOT_REPORT="1"))) == {"ofi"}


def test_the_shared_library_is_loaded_when_it_is_needed(ofi, tmp_path):
    done = bazel("build", *FLAGS, "--libfabric=shared", "//tests/mpi:suite")
    assert done.returncode == 0, done.stderr
    suite = shutil.copy(ROOT / "bazel-bin/tests/mpi/suite", tmp_path)
    assert "libfabric" not in succeed("readelf", "-d", suite).stdout
    job = [ofi.mpiexec, "-n", "2", suite, "--light", "--gtest_filter=Transport*"]
    assert carriers(run(*job, env=over("tcp", INGOT_REPORT="1"))) == {"ofi"}


@pytest.mark.parametrize("title", ["suite", "collectives", "random"])
def test_it_passes_over_verbs(scene, title):
    assert carriers(scene("roce", title)) == {"ofi"}


def test_ingots_own_verbs_stays_the_default(scene):
    assert carriers(scene("roce", "default")) == {"verbs/rxe0"}
