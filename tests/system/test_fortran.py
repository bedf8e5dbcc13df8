"""The three Fortran bindings, their wrappers, and users' build systems."""

import re

import pytest
from support import ROOT, need_programs, run, succeed

SOURCES = ROOT / "tests/fortran"
BINDINGS = ["INCLUDE_FILE", "MODULE", "F08"]
HELLO = """program hello
  use mpi_f08
  call MPI_Init()
  print '(a)', merge('same', 'else', MPI_COMM_WORLD == MPI_COMM_WORLD)
  call MPI_Finalize()
end
"""


def compile_special_cases(ingot, folder, binding, **options):
    succeed(ingot.mpicc, "-c", SOURCES / "c_side.c", cwd=folder)
    source = SOURCES / "special_cases.F90"
    succeed(ingot.mpifort, "-O2", f"-D{binding}", "-c", source, cwd=folder, **options)
    return ["special_cases.o", "c_side.o", "-o", "app"]


def is_right(ingot, folder, ranks=3):
    return succeed(ingot.mpiexec, "-n", ranks, folder / "app").stdout == f"right on {ranks}\n"


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize("link", ["static", "shared"])
def test_the_special_cases(ingot, tmp_path, binding, link):
    objects = compile_special_cases(ingot, tmp_path, binding)
    succeed(ingot.mpifort, *objects, cwd=tmp_path, env={"INGOT_LINK": link})
    assert is_right(ingot, tmp_path)


def test_a_static_program_is_one_file(ingot, tmp_path):
    succeed(ingot.mpifort, "-static", *compile_special_cases(ingot, tmp_path, "F08"), cwd=tmp_path)
    assert "no dynamic section" in succeed("readelf", "-d", tmp_path / "app").stdout
    assert is_right(ingot, tmp_path)


@pytest.mark.parametrize("wrapper", ["mpicc", "mpicxx"])
def test_the_other_wrappers_link_a_mixed_program(ingot, tmp_path, wrapper):
    objects = compile_special_cases(ingot, tmp_path, "F08")
    succeed(getattr(ingot, wrapper), *objects, "-lgfortran", cwd=tmp_path)
    assert is_right(ingot, tmp_path)


@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_array_sections(ingot, tmp_path, level):
    succeed(ingot.mpifort, level, SOURCES / "sections.f90", "-o", tmp_path / "app")
    assert is_right(ingot, tmp_path, 2)


def test_every_interface_has_its_routine(ingot):
    def defined(*arguments):
        return set(succeed("nm", "--defined-only", *arguments).stdout.split())

    libraries = [["-D", ingot.prefix / "lib/libmpi_abi.so.1"], [ingot.prefix / "lib/libingot.a"]]
    for name in ("gfortran", "portable"):
        text = (ingot.prefix / f"share/ingot/mpi-{name}.f90").read_text().split("END MODULE", 1)[1]
        text = re.sub(r"ABSTRACT INTERFACE.*?END INTERFACE", "", text, flags=re.S)
        names = re.findall(r"^(?:SUBROUTINE|FUNCTION) (P?MPIX?_\w+)", text, re.M)
        assert len(names) > 1800
        for library in libraries:
            assert {each.lower() + "_" for each in names} - defined(*library) == set()


def test_the_include_file_is_fixed_form_too(ingot, tmp_path):
    lines = ["program old", "implicit none", "include 'mpif.h'", "integer e", "call mpi_init(e)"]
    lines += ["print '(i1)', MPI_VERSION", "call mpi_finalize(e)", "end"]
    (tmp_path / "old.f").write_text("".join(f"      {line}\n" for line in lines))
    done = succeed(ingot.mpif77, "-std=f95", "old.f", "-o", "app", cwd=tmp_path)
    assert (done.stderr, succeed(tmp_path / "app").stdout) == ("", "5\n")


@pytest.mark.parametrize("binding", BINDINGS)
def test_another_compiler_gets_modules_of_its_own(ingot, tmp_path_factory, tmp_path, binding):
    need_programs("flang-new-19")
    env = {"INGOT_FC": "flang-new-19", "XDG_CACHE_HOME": f"{tmp_path_factory.getbasetemp()}/a b"}
    objects = compile_special_cases(ingot, tmp_path, binding, env=env)
    succeed(ingot.mpifort, *objects, cwd=tmp_path, env=env)
    assert is_right(ingot, tmp_path)


def test_what_cannot_work_is_explained(ingot, tmp_path):
    broken = tmp_path / "fc"
    broken.write_text('#!/bin/sh\necho "Odd Fortran"; [ "$1" = --version ]\n')
    broken.chmod(0o755)
    for arguments, text in [
        ([f"-fc={broken}"], "and in it run: "),
        (["-fc=no-such-compiler"], "install it, or set INGOT_FC"),
        (["-fdefault-integer-8"], "INTEGER has 4 bytes"),
    ]:
        done = run(ingot.mpifort, *arguments, "a.f90", env={"XDG_CACHE_HOME": str(tmp_path)})
        assert done.returncode == 2 and text in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("name", "text", "commands"),
    [
        (
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.18)
            project(app Fortran)
            find_package(MPI REQUIRED)
            if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE
                    AND MPI_Fortran_HAVE_F08_MODULE))
              message(FATAL_ERROR "a binding is missing")
            endif()
            add_executable(app hello.f90)
            target_link_libraries(app MPI::MPI_Fortran)""",
            "cmake -B out && cmake --build out",
        ),
        (
            "meson.build",
            "project('app', 'fortran')\n"
            "executable('app', 'hello.f90', dependencies: dependency('mpi', language: 'fortran'))",
            "meson setup out && meson compile -C out",
        ),
        (
            "configure.ac",
            "AC_INIT([app], [1])\nAC_PROG_FC([mpifort])\nAC_LANG([Fortran])\n"
            "AC_CHECK_FUNC([MPI_INIT], [], [AC_MSG_ERROR([no MPI])])\nAC_OUTPUT",
            "autoconf && ./configure && mkdir out && mpif90 hello.f90 -o out/app",
        ),
        (
            "module",
            "ingot-fort",
            "mkdir out; gfortran hello.f90 $(pkg-config --cflags --libs $(cat module)) -o out/app",
        ),
    ],
    ids=["cmake", "meson", "autoconf", "pkg-config"],
)
def test_a_build_system_finds_it(ingot, tmp_path, name, text, commands):
    (tmp_path / name).write_text(text + "\n")
    (tmp_path / "hello.f90").write_text(HELLO)
    env = {
        "PATH": f"{ingot.prefix}/bin:/usr/bin:/bin",
        "PKG_CONFIG_PATH": f"{ingot.prefix}/lib/pkgconfig",
    }
    succeed("sh", "-c", commands, cwd=tmp_path, env=env)
    assert succeed(ingot.mpiexec, "-n", "2", tmp_path / "out/app").stdout == "same\n" * 2
