import os
import re
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import ROOT, bazel, from_conda, succeed

PROGRAMS = [
    "tools/examples/hello.c",
    "tools/examples/solver.c",
    "tools/bench/scaling.c",
    "tests/system/actor.c",
    "tests/system/confine.c",
    "tests/system/troubles.c",
]


def needs_quiet(item):
    """Whether the test's module boots guests, counts instructions or fills the machine."""
    return hasattr(item.module, "scenes_of") or item.path.stem in (
        "test_instructions",
        "test_scale",
    )


def pytest_collection_modifyitems(items):
    items.sort(key=needs_quiet)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Ends the compiling that tools/test does beside the earlier tests."""
    if needs_quiet(item) and (group := os.environ.pop("TEST_BACKGROUND_GROUP", None)):
        os.killpg(int(group), signal.SIGTERM)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, unless it depends on whether there is a GPU."""
    report = (yield).get_result()
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not re.search("GPU|NVIDIA", reason):
            report.outcome, report.longrepr = "failed", f"no test may skip in CI. {reason}"


def install(prefix, flags, built, link):
    """Installs a variant, with copies of the `built` targets and programs that its mpicc made."""
    for arguments in (
        ["build", *flags, *built.values()],
        ["run", *flags, "//:install", "--", "--prefix", prefix],
    ):
        done = bazel(*arguments)
        assert done.returncode == 0, done.stderr
    paths = {each.name: each for each in (prefix / "bin").iterdir()}
    for name, target in built.items():
        paths[name] = shutil.copy(ROOT / "bazel-bin" / target[2:].replace(":", "/"), prefix / name)
    for source in PROGRAMS:
        name = (ROOT / source).stem
        paths[name] = prefix / name
        compiled = succeed(
            paths["mpicc"], *link, "-O2", "-Wall", "-Wextra", ROOT / source, "-o", paths[name]
        )
        assert compiled.stderr == ""
    return SimpleNamespace(prefix=prefix, **paths)


@pytest.fixture(scope="session")
def ingot(tmp_path_factory):
    """The default build."""
    return install(
        tmp_path_factory.mktemp("prefix"), [], {"suite": "//tests/mpi:suite"}, ["-static"]
    )


def find_toolkit():
    for home in (os.environ.get("CUDA_HOME"), "/usr/local/cuda"):
        if home and any(Path(home).glob("**/include/cuda.h")):
            return home
    return from_conda("cuda")


@pytest.fixture(scope="session")
def cuda(ingot, tmp_path_factory):
    """The build with CUDA. `double` is the folder of the driver's test double."""
    toolkit = find_toolkit()
    prefix = tmp_path_factory.mktemp("cuda")
    (prefix / "double").mkdir()
    built = {
        "check": "//tests/cuda:check",
        "device_suite": "//tests/cuda:suite",
        "double/libcuda.so.1": "//tests/cuda/double:libcuda.so.1",
    }
    variant = install(prefix, ["--cuda", f"--repo_env=CUDA_HOME={toolkit}"], built, [])
    variant.toolkit, variant.double = toolkit, prefix / "double"
    return variant


@pytest.fixture(scope="session")
def posix(ingot, tmp_path_factory):
    """The POSIX layer, with every transport."""
    flags = ["--platform_layer=posix", "--transports=shm,tcp,verbs,udapl"]
    flags += ["--pmix=false", "--fortran=false"]
    return install(
        tmp_path_factory.mktemp("posix"), flags, {"suite": "//tests/mpi:suite"}, ["-static"]
    )


@pytest.fixture
def remote_shell(tmp_path):
    """Does what ssh does with its last argument, on this machine, after a chatty login."""
    script = tmp_path / "rsh"
    script.write_text(
        '#!/bin/sh\n[ "$2" != down ] || exit 255\necho Welcome\n'
        'cd /; exec env -i REACHED="$2" sh -c "$3"\n'
    )
    script.chmod(0o755)
    return f"{script} -q"
