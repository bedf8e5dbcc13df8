"""Shared libraries, plugins and profilers, with one runtime in the process; and older systems."""

import re
import shutil

import pytest
from support import ROOT, from_conda, need_namespaces, run, succeed

LIBRARY = """#include <mpi.h>
int Size(void) { int size = 0; MPI_Comm_size(MPI_COMM_WORLD, &size); return size; }
int Start(void) { return MPI_Init(0, 0); }
"""
# It calls the function that its second argument names, in the plugin that its first names.
PROGRAM = """#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
int Size(void);
int main(int argc, char** argv) {
  MPI_Init(0, 0);
  printf("%d", Size());
  if (argc > 2) printf(" %d", ((int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), argv[2]))());
  puts("");
  return MPI_Finalize();
}
"""
PROFILER = """#include <mpi.h>
#include <stdio.h>
int MPI_Finalize(void) { puts("profiled"); return PMPI_Finalize(); }
"""
PROJECTS = {
    "mpicc": (
        {},
        "mkdir out; mpicc -shared -fPIC size.c -o out/libsize.so && "
        "mpicc app.c -Lout -lsize -Wl,-rpath,$PWD/out -o out/app",
    ),
    "cmake": (
        {
            "CMakeLists.txt": """cmake_minimum_required(VERSION 3.18)
            project(app C)
            find_package(MPI REQUIRED)
            add_library(size SHARED size.c)
            target_link_libraries(size PUBLIC MPI::MPI_C)
            add_executable(app app.c)
            target_link_libraries(app size)"""
        },
        "cmake -B out && cmake --build out",
    ),
    "meson": (
        {
            "meson.build": """project('app', 'c')
            mpi = dependency('mpi')
            size = library('size', 'size.c', dependencies: mpi)
            executable('app', 'app.c', link_with: size, dependencies: mpi)"""
        },
        "meson setup out && meson compile -C out",
    ),
    "libtool": (
        {
            "configure.ac": "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT\n"
            "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT",
            "Makefile.am": "lib_LTLIBRARIES = libsize.la\nlibsize_la_SOURCES = size.c\n"
            "bin_PROGRAMS = app\napp_LDADD = libsize.la",
        },
        "autoreconf -i && ./configure CC=mpicc --bindir=$PWD/out --libdir=$PWD/out && make install",
    ),
}


@pytest.fixture
def sources(tmp_path):
    for name, text in {"size.c": LIBRARY, "app.c": PROGRAM, "profiler.c": PROFILER}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def shell(ingot, folder, commands, **env):
    env["PATH"] = f"{ingot.prefix}/bin:/usr/bin:/bin"
    return succeed("sh", "-c", commands, cwd=folder, env=env)


@pytest.mark.parametrize("system", PROJECTS)
def test_a_program_its_library_and_its_plugin_share_one_runtime(ingot, sources, system):
    files, commands = PROJECTS[system]
    for name, text in files.items():
        (sources / name).write_text(text + "\n")
    shell(ingot, sources, commands + " && cp -L out/libsize.so plugin.so")
    assert "libsize.so" in succeed("readelf", "-d", sources / "out/app").stdout
    done = succeed(ingot.mpiexec, "-n", "3", sources / "out/app", sources / "plugin.so", "Size")
    assert (done.stdout, done.stderr) == ("3 3\n" * 3, "")


@pytest.mark.parametrize(
    ("function", "text"),
    [("Start", "another copy of Ingot, in the executable"), ("Size", "another copy of Ingot")],
)
def test_two_runtimes_in_a_process_are_named(ingot, sources, function, text):
    # Linked by hand, the program keeps its copy to itself.
    by_hand = f"cc -I{ingot.prefix}/include app.c size.c {ingot.prefix}/lib/libingot.a -lm -o app"
    shell(ingot, sources, f"mpicc -shared -fPIC size.c -o plugin.so && {by_hand}")
    done = run(ingot.mpiexec, "-n", "2", sources / "app", sources / "plugin.so", function)
    assert done.returncode != 0 and text in done.stderr and "INGOT_LINK=shared" in done.stderr


def test_a_preloaded_profiler_works_or_is_told_why_not(ingot, sources):
    shell(
        ingot, sources, "mpicc -shared -fPIC profiler.c -o profiler.so && mpicc app.c size.c -o own"
    )
    shell(ingot, sources, "mpicc app.c size.c -o shared", INGOT_LINK="shared")
    job = [ingot.mpiexec, "-n", "2", "-x", f"LD_PRELOAD={sources}/profiler.so"]
    shared, own = succeed(*job, sources / "shared"), succeed(*job, sources / "own")
    assert (shared.stdout.count("profiled"), shared.stderr) == (2, "")
    assert re.fullmatch(r"ingot: .*profiler.so.*INGOT_LINK=shared\n", own.stderr)
    assert "profiled" not in own.stdout


def test_the_wrappers_have_their_other_names_and_flags(ingot):
    for name in ("mpic++", "mpiCC"):
        assert succeed(getattr(ingot, name), "-cxx=other", "-show").stdout.startswith("other -I")
    assert succeed(ingot.mpicc, "-cc=clang -O1", "-show", "-c").stdout.startswith("clang -O1 -I")


def test_the_shared_libraries_export_only_mpi_and_need_only_glibc_2_28(ingot):
    for library in (ingot.prefix / "lib").rglob("*.so.*"):
        versions = re.findall(r"Name: (\w+)_([\d.]+)", succeed("readelf", "-V", library).stdout)
        assert all(name == "GLIBC" and int(each.split(".")[1]) <= 28 for name, each in versions)
    symbols = succeed("nm", "-Dj", "--defined-only", ingot.prefix / "lib/libmpi_abi.so.1").stdout
    assert re.findall(r"^(?!P?MPIX?_|p?mpix?_|ingot_checkpoint_).+", symbols, re.M) == []


@pytest.mark.parametrize("link", ["static", "shared"])
def test_a_program_links_and_runs_in_a_root_with_glibc_2_28(ingot, tmp_path, link):
    need_namespaces()
    [old] = from_conda("glibc").glob("x86_64*/sysroot")
    root = tmp_path / "root"
    shutil.copytree(old / "lib64", root / "lib64", symlinks=True)
    for part in ("bin", "include", "lib"):
        shutil.copytree(ingot.prefix / part, root / "ingot" / part, symlinks=True)
    # This machine's libgcc_s and libstdc++ need its own glibc, and conda's do not.
    for name in ("libgcc_s.so.1", "libstdc++.so.6"):
        shutil.copy(from_conda("openmpi5") / "lib" / name, root / "lib64")
    (root / "lib64/libstdc++.so").symlink_to("libstdc++.so.6")
    flags = [
        f"--sysroot={old}",
        f"-B{old}/usr/lib64",
        f"-L{root}/lib64",
        f"-Wl,-rpath-link,{root}/lib64",
    ]
    flags += ["-Wl,-rpath,/ingot/lib", ROOT / "tools/examples/hello.c", "-o", root / "hello"]
    succeed(root / "ingot/bin/mpicc", *flags, env={"INGOT_LINK": link})
    script = "mkdir proc dev; mount -t proc proc proc; mount --bind /dev dev; "
    script += "chroot . /lib64/libc.so.6; chroot . /ingot/bin/mpiexec -n 2 /hello"
    done = succeed("unshare", "--mount", "sh", "-ec", script, cwd=root)
    assert "version 2.28" in done.stdout and done.stdout.count("sum 1") == 2
