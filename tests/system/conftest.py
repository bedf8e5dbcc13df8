import shutil
from types import SimpleNamespace

import pytest
from support import ROOT, bazel, succeed


@pytest.fixture(scope="session")
def ingot(tmp_path_factory):
    """An installation of the default build, and static programs that were built with it."""
    prefix = tmp_path_factory.mktemp("prefix")
    for arguments in (
        ["build", "//tests/mpi:suite"],
        ["run", "//:install", "--", "--prefix", prefix],
    ):
        done = bazel(*arguments)
        assert done.returncode == 0, done.stderr
    paths = {name: prefix / "bin" / name for name in ("ingot", "mpicc", "mpicxx", "mpiexec")}
    paths["suite"] = shutil.copy(ROOT / "bazel-bin/tests/mpi/suite", prefix)
    for source in ("tools/examples/hello.c", "tests/system/actor.c", "tools/bench/scaling.c"):
        name = (ROOT / source).stem
        paths[name] = prefix / name
        built = succeed(
            paths["mpicc"], "-static", "-O2", "-Wall", "-Wextra", ROOT / source, "-o", paths[name]
        )
        assert built.stderr == ""
    return SimpleNamespace(prefix=prefix, **paths)
