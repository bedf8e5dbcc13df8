"""The standard ABI, against MPICH's header and compiler wrapper, and the shared library."""

import re
import sys

import pytest
from support import ROOT, from_conda, run, succeed

# Here MPICH's header departs from the MPI Forum's, which Ingot follows.
DISPUTED = {"MPI_Psend_init", "MPI_Precv_init"}


@pytest.fixture(scope="module")
def mpich():
    return from_conda("mpich5")


def functions_in(header):
    text = succeed("cc", "-E", "-P", header).stdout
    return text, set(re.findall(r"\b(MPI_\w+) ?\([^;]*\);", re.sub(r"typedef[^;]*;", "", text)))


def test_every_constant_and_type_size_agrees(ingot, mpich, tmp_path):
    header = mpich / "include/mpi_abi.h"
    text = functions_in(header)[0]
    constants = set(
        re.findall(r"^#define (MPI_\w+) +\S", succeed("cc", "-E", "-dM", header).stdout, re.M)
    )
    constants |= set(re.findall(r"\b(MPI_[A-Z0-9_]+) *=", text))
    types = set(re.findall(r"(?:typedef [^;(){}]*|\} *)\b(MPI_\w+);", text))
    assert len(constants) > 350 and len(types) > 15
    body = "".join(f'printf("{c} %ld\\n", (long)({c}));' for c in sorted(constants))
    body += "".join(f'printf("{t} %zu\\n", sizeof({t}));' for t in sorted(types))
    printed = []
    for each in (header, ingot.prefix / "include/mpi.h"):
        source = f"#include <stdio.h>\nint main() {{ {body} }}"
        succeed("cc", "-include", each, "-xc", "-", "-o", tmp_path / "values", input=source)
        printed.append(succeed(tmp_path / "values").stdout.splitlines())
    assert printed[0] == printed[1]


def test_every_prototype_agrees_and_is_exported(ingot, mpich):
    text, names = functions_in(mpich / "include/mpi_abi.h")
    assert len(names) > 650
    # Declaring a function again with another type is an error in C.
    again = [
        line
        for line in re.findall(r"\b\w+ P?MPI_\w+ ?\([^;]*\);", re.sub(r"typedef[^;]*;", "", text))
        if re.search(r"MPI_\w+(?= ?\()", line)[0] not in DISPUTED
    ]
    succeed(ingot.mpicc, "-fsyntax-only", "-xc", "-", input="#include <mpi.h>\n" + "\n".join(again))
    symbols = succeed("nm", "-D", "--defined-only", ingot.prefix / "lib/libmpi_abi.so.1").stdout
    assert names | {"P" + name for name in names} <= set(symbols.split())


def test_a_program_built_for_mpich_runs_unchanged(ingot, mpich, tmp_path):
    program = tmp_path / "hello"
    source = ROOT / "tools/examples/hello.c"
    succeed(mpich / "bin/mpicc_abi", "-cc=cc", source, "-o", program, "-Wl,--enable-new-dtags")
    env = {"LD_LIBRARY_PATH": str(ingot.prefix / "lib"), "INGOT_REPORT": "1"}
    done = succeed(ingot.mpiexec, "-n", "2", program, env=env)
    assert done.stdout.count("sum 1") == done.stderr.count(": shm 2 messages") == 2


def test_python_loads_it_locally(ingot):
    library = ingot.prefix / "lib/libmpi_abi.so.1"
    needed = re.findall(r"NEEDED.*\[(\w+)", succeed("readelf", "-d", library).stdout)
    assert set(needed) <= {"libc", "libm", "libpthread", "libdl", "ld"}
    script = f"""
from ctypes import *
mpi = CDLL("{library}", RTLD_LOCAL)
WORLD, INT, SUM, RETURN = map(c_void_p, (0x101, 0x209, 0x21, 0x143))
mpi.MPI_Init(None, None)
total = c_int()
mpi.MPI_Allreduce(byref(c_int(21)), byref(total), 1, INT, SUM, WORLD)
mpi.MPI_Comm_set_errhandler(WORLD, RETURN)
print(total.value, mpi.MPI_Comm_join(-1, None), mpi.MPI_Finalize())
"""
    done = run(ingot.mpiexec, "-n", "2", sys.executable, "-c", script)
    assert (done.stdout, done.stderr) == ("42 13 0\n" * 2, "")
