"""Programs that were built for MPICH or Open MPI, with those libraries' own headers."""

import json
import re

import pytest
from support import ROOT, from_conda, run, succeed

ABIS = ["mpich", "openmpi"]
TABLE = (ROOT / "core/bindings/foreign/abis.txt").read_text()


def build(abi, wrapper, *arguments, **options):
    """conda's wrappers leave a DT_RPATH, which outranks LD_LIBRARY_PATH."""
    env = {"MPICH_CC": "cc", "MPICH_FC": "gfortran", "OMPI_CC": "cc", "OMPI_FC": "gfortran"}
    succeed(from_conda(f"{abi}5") / "bin" / wrapper, *arguments, env=env, **options)


@pytest.fixture(scope="module", params=ABIS)
def hello(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("foreign") / "hello"
    build(request.param, "mpicc", ROOT / "tools/examples/hello.c", "-o", program)
    return request.param, program


def test_a_c_program_runs_on_ingot(ingot, hello):
    abi, program = hello
    done = succeed(ingot.mpiexec, "--abi", abi, "-n", "2", program, env={"INGOT_REPORT": "1"})
    assert done.stdout.count("sum 1") == done.stderr.count(": shm 2 messages") == 2


def test_its_calls_are_profiled_under_their_own_caller(ingot, hello, tmp_path):
    abi, program = hello
    succeed(ingot.mpiexec, "--abi", abi, "--profile", tmp_path, "-n", "2", program)
    sites = json.loads((tmp_path / "profile.json").read_text())["sites"]
    [site] = [each for each in sites if each["function"] == "MPI_Allreduce"]
    assert (site["caller"], site["count"], site["bytes"]) == ("main", 2, 8)


def test_without_the_flag_it_joins_the_job_or_is_told_of_the_flag(ingot, hello):
    abi, program = hello
    # With these, neither library looks for a network.
    env = {
        "FI_PROVIDER": "shm",
        "UCX_TLS": "self,sm",
        "OMPI_MCA_btl": "self",
        "OMPI_MCA_pml": "ob1",
    }
    done = run(ingot.mpiexec, "-n", "2", program, env=env)
    assert done.stdout.count("sum 1") == 2 or f"'mpiexec --abi {abi}'" in done.stderr


@pytest.mark.parametrize("abi", ABIS)
def test_the_benchmarks_patterns_find_every_byte_right(ingot, tmp_path, abi):
    build(abi, "mpicc", "-O1", ROOT / "tools/bench/patterns.c", "-o", tmp_path / "app", "-lm")
    assert (
        succeed(ingot.mpiexec, "--abi", abi, "-n", "2", tmp_path / "app").stdout.count("\n") == 43
    )


@pytest.mark.parametrize(
    ("abi", "binding"),
    [
        ("mpich", "INCLUDE_FILE"),
        ("openmpi", "INCLUDE_FILE"),
        ("openmpi", "MODULE"),
        ("openmpi", "F08"),
    ],
)
def test_fortrans_special_cases(ingot, tmp_path, abi, binding):
    sources = ROOT / "tests/fortran"
    build(abi, "mpicc", "-c", sources / "c_side.c", cwd=tmp_path)
    flags = [f"-D{binding}", "-fallow-argument-mismatch", "-w", "c_side.o", "-o", "app"]
    build(abi, "mpifort", sources / "special_cases.F90", *flags, cwd=tmp_path)
    assert (
        succeed(ingot.mpiexec, "--abi", abi, "-n", "3", tmp_path / "app").stdout == "right on 3\n"
    )


@pytest.mark.parametrize("abi", ABIS)
def test_the_table_agrees_with_the_header(ingot, tmp_path, abi):
    checks = []
    for name, *values in map(str.split, re.findall(r"^[A-Z].*", TABLE, re.M)):
        value = values[ABIS.index(abi)]
        if value != "-":
            wanted = f"&{values[2]}" if abi == "openmpi" and len(values) > 2 else f"(int){value}"
            constant = name if name.startswith("MPIX_") else f"MPI_{name}"
            checks.append((name, f"(long){constant} == (long){wanted}"))
    names = {name for name, _ in checks}
    assert len(names) > 280
    # A name has several rows if versions differ, and then one of them must hold.
    body = "".join(f'if ({check}) puts("{name}");' for name, check in checks)
    extensions = "#include <mpi-ext.h>" if abi == "openmpi" else ""
    source = f"#include <mpi.h>\n{extensions}\n#include <stdio.h>\nint main() {{ {body} }}"
    build(abi, "mpicc", "-w", "-xc", "-", "-o", tmp_path / "app", input=source)
    assert (
        set(succeed(ingot.mpiexec, "--abi", abi, "-n", "1", tmp_path / "app").stdout.split())
        == names
    )
