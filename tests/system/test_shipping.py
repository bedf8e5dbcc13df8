"""Named configurations, staging, packages, users' build systems and cross builds."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import (
    CACHE,
    ROOT,
    bazel,
    cached,
    need,
    need_namespaces,
    need_programs,
    run,
    succeed,
    unoptimised,
)

HELLO = ROOT / "tools/examples/hello.c"
TABLE = (ROOT / "platform/bazel/clusters.bazelrc").read_text()
CONFIGS = re.findall(r"^build:(\w+)", TABLE, re.M)


def runs(mpiexec, program, **options):
    return succeed(mpiexec, "-n", "2", program, **options).stdout.count("sum 1") == 2


def built(*arguments, **options):
    done = bazel(*arguments, **options)
    assert done.returncode == 0, done.stderr[-4000:]
    return done


@pytest.fixture
def checkout(tmp_path):
    """A git repository with the working tree's files, at another path."""
    copy = tmp_path / "elsewhere"
    for name in succeed(
        "git", "ls-files", "-co", "--exclude-standard", cwd=ROOT
    ).stdout.splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init", "-qb", "main"], ["add", "."], [*author, "commit", "-qm", "test"]):
        succeed("git", *command, cwd=copy)
    return copy


@pytest.mark.parametrize("config", CONFIGS)
def test_each_named_configuration_is_analysed_and_runs_where_it_can(ingot, request, config):
    flags = [f"--config={config}"]
    if re.search(rf"^build:{config} .*--cuda", TABLE, re.M):
        flags.append(f"--repo_env=CUDA_HOME={request.getfixturevalue('cuda').toolkit}")
    built("build", "--nobuild", "//:install", *flags)
    if not re.search(rf"^build:{config} .*--platforms", TABLE, re.M):
        built("build", "//:ingot", "//tools/examples:hello", *flags)
        job = [ROOT / "bazel-bin/ingot", "run", "-n", "2", ROOT / "bazel-bin/tools/examples/hello"]
        assert succeed(*job).stdout.count("sum 1") == 2


def test_the_manual_lists_every_flag_and_configuration():
    manual = (ROOT / "docs/building.md").read_text()
    flags = re.findall(r"--flag_alias=(\w+)", (ROOT / ".bazelrc").read_text())
    assert sorted(re.findall(r"^\| `--(\w+)`", manual, re.M)) == sorted(flags)
    assert set(re.findall(r"`--config=(\w+)`", manual)) >= set(CONFIGS)


def without_prefix(content, prefix):
    """A library as it was before the installer wrote in it."""
    mark, prefix = b"INGOT_INSTALLED_AT=", os.fsencode(prefix)
    return content.replace(mark + prefix, mark + bytes(len(prefix)))


def test_a_staged_build_elsewhere_has_the_same_bytes_and_outlives_its_stage(
    ingot, checkout, tmp_path
):
    stage = tmp_path / "ofed"
    packages = ["libibverbs-dev", "librdmacm-dev"]
    for name in succeed("dpkg", "-L", *packages).stdout.splitlines():
        if name.startswith(("/usr/include", "/usr/lib")) and os.path.isfile(name):
            (stage / name[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(name, stage / name[1:])
    alone = ["bazel", "--batch", f"--output_base={tmp_path}/output"]
    wrong = run(*alone, "build", "//:ingot", f"--repo_env=VERBS_HOME={tmp_path}", cwd=checkout)
    assert "which has no include/infiniband" in wrong.stderr
    # With the other tests' cache, it would compare their objects with themselves.
    install = [
        *cached("-elsewhere"),
        "//:install",
        "--",
        "--prefix",
        "/opt/x",
        "--destdir",
        tmp_path / "stage",
    ]
    succeed(*alone, "run", f"--repo_env=VERBS_HOME={stage}", *install, cwd=checkout, timeout=1500)
    archives = list(tmp_path.glob("output/external/ingot_verbs/*ibverbs.a"))
    assert archives and all(stage in each.resolve().parents for each in archives)

    moved = shutil.move(tmp_path / "stage/opt/x", tmp_path / "a new place")
    succeed("chmod", "-R", "u+w", tmp_path / "output")
    succeed("rm", "-rf", stage, checkout, tmp_path / "output")
    for path in filter(Path.is_file, moved.rglob("*")):
        content, other = path.read_bytes(), (ingot.prefix / path.relative_to(moved)).read_bytes()
        is_same = without_prefix(content, "/opt/x") == without_prefix(other, ingot.prefix)
        assert is_same, path
        assert bytes(tmp_path) not in content and bytes(ROOT) + b"/" not in content
    succeed(moved / "bin/mpicc", HELLO, "-o", tmp_path / "hello")
    assert runs(moved / "bin/mpiexec", tmp_path / "hello")


def test_packages_are_named_after_the_variant_and_run_when_unpacked(ingot, tmp_path):
    need_programs("rpmbuild")
    built("build", "//:deb", "//:rpm", "//:tarball")
    name = "ingot-shm-tcp-verbs"
    version = json.loads(succeed(ingot.ingot, "probe", "--json").stdout)["build"]["version"]
    stem = ROOT / f"bazel-bin/{name}-{version}"
    assert succeed("dpkg-deb", "-f", f"{stem}.deb", "Depends").stdout.startswith("libc6 (>= 2.")
    succeed("dpkg", "-x", f"{stem}.deb", tmp_path)
    prefix = tmp_path / "opt" / name
    files = {str(path.relative_to(prefix.parent)) for path in tmp_path.rglob("*") if path.is_file()}
    assert files <= set(succeed("tar", "tf", f"{stem}.tar.gz").stdout.split())
    listed = succeed("rpm", "--dbpath", tmp_path / "db", "-qlp", f"{stem}.rpm").stdout.split()
    assert {f"/opt/{each}" for each in files} <= set(listed)
    succeed(prefix / "bin/mpicc", HELLO, "-o", tmp_path / "hello")
    assert runs(prefix / "bin/mpiexec", tmp_path / "hello")


# It brings its own copies of two libraries that are inside Ingot too.
CXX_PROGRAM = """
#include <absl/strings/str_cat.h>
#include <mpi.h>
#include <cstdio>
extern "C" const char* nl_geterror(int) { return "sum "; }
int main() {
  int size = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::puts(absl::StrCat(nl_geterror(0), size - 1).c_str());
  return MPI_Finalize();
}
"""
PROJECTS = {
    "cmake": (
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.18)
        project(app C CXX)
        set(CMAKE_CXX_STANDARD 17)
        find_package(MPI 4 REQUIRED)
        add_executable(c hello.c)
        add_executable(cxx app.cc)
        target_link_libraries(c MPI::MPI_C)
        target_link_libraries(cxx MPI::MPI_CXX absl_strings)""",
        "cmake -B out && cmake --build out",
    ),
    "meson": (
        "meson.build",
        """project('app', 'c', 'cpp', default_options: 'cpp_std=c++17')
executable('c', 'hello.c', dependencies: dependency('mpi', language: 'c'))
executable('cxx', 'app.cc', dependencies: dependency('mpi', language: 'cpp'),
           link_args: '-labsl_strings')""",
        "meson setup out && meson compile -C out",
    ),
    "autoconf": (
        "configure.ac",
        """AC_INIT([app], [1])
        AC_PROG_CC
        AC_CHECK_FUNC([MPI_Init], [], [AC_MSG_ERROR([no MPI])])
        AC_CHECK_FUNC([MPI_Comm_spawn], [], [AC_MSG_ERROR([no spawn])])
        AC_OUTPUT""",
        "export INGOT_CC=$CC INGOT_CXX=$CXX; autoconf && ./configure CC=mpicc && mkdir out && "
        "mpicc hello.c -o out/c && mpicxx app.cc -labsl_strings -o out/cxx",
    ),
    "pkg-config": (
        "flags",
        "--cflags --libs ingot",
        "mkdir out; set -- $(pkg-config $(cat flags)); $CC hello.c $@ -o out/c && "
        "$CXX app.cc $@ -labsl_strings -o out/cxx",
    ),
}


@pytest.mark.parametrize(
    "compilers", [("gcc", "g++"), ("clang-16", "clang++-16")], ids=lambda c: c[0]
)
@pytest.mark.parametrize("system", PROJECTS)
def test_a_build_system_finds_it(ingot, tmp_path, system, compilers):
    need_programs(system, *compilers)
    name, text, commands = PROJECTS[system]
    (tmp_path / name).write_text(text + "\n")
    (tmp_path / "app.cc").write_text(CXX_PROGRAM)
    shutil.copy(HELLO, tmp_path)
    env = dict(zip(("CC", "CXX"), compilers, strict=True))
    env["PATH"] = f"{ingot.prefix}/bin:/usr/bin:/bin"
    env["PKG_CONFIG_PATH"] = f"{ingot.prefix}/lib/pkgconfig"
    succeed("sh", "-c", commands, cwd=tmp_path, env=env)
    for program in (tmp_path / "out/c", tmp_path / "out/cxx"):
        assert runs(ingot.mpiexec, program)
        assert succeed(program, env={"INGOT_PROBE": "1"}).stdout.startswith("Ingot ")


def test_another_workspace_takes_it_from_git_as_the_manual_says(ingot, checkout, tmp_path):
    workspace = tmp_path / "app"
    workspace.mkdir()
    manual = (ROOT / "docs/applications.md").read_text()
    for name, text in re.findall(r"```\w*\n# (WORKSPACE|BUILD|\.bazelrc)\n(.*?)```", manual, re.S):
        (workspace / name).write_text(text.replace("file:///src/ingot", f"file://{checkout}"))
    shutil.copy(HELLO, workspace / "app.c")
    alone = ["bazel", "--batch", f"--output_base={tmp_path}/output"]
    flags = ["--transports=shm", "--threads=single", "--checkpoint=false", unoptimised(), *cached()]
    succeed(*alone, "build", "//:app", *flags, cwd=workspace, timeout=1500)
    assert runs(ingot.mpiexec, workspace / "bazel-bin/app")
    probe = succeed(workspace / "bazel-bin/app", env={"INGOT_PROBE": "1"}).stdout
    assert "(--transports=shm --threads=single --checkpoint=false)" in probe
    symbols = succeed("nm", "-C", workspace / "bazel-bin/app").stdout
    assert "ingot::shm::" in symbols and "ingot::tcp::" not in symbols


def test_suggest_notices_hardware_that_is_not_linked(ingot, remote_shell):
    need_namespaces()
    script = (
        "mount -t tmpfs none /sys; cd /sys; "
        "mkdir -p class/infiniband/ibp3s0/device bus/pci/devices/0; "
        "ln -s ../mlx5_core class/infiniband/ibp3s0/device/driver; cd bus/pci/devices/0; "
        'echo 0x10de >vendor; echo 0x030200 >class; exec "$@"'
    )
    for hosts in ([], ["--rsh", remote_shell, "--host", "a,b"]):
        probe = [ingot.ingot, "probe", "--suggest", *hosts]
        done = succeed("unshare", "--mount", "sh", "-ec", script, "-", *probe)
        assert done.stdout == "--transports=shm,tcp,verbs --verbs_providers=mlx5 --cuda\n"
        assert done.stderr == "ingot: there is an NVIDIA GPU, but this build lacks CUDA\n"


@pytest.mark.parametrize(
    ("made", "adapter"),
    [
        ("mkdir -p class/cxi/cxi0", "the Slingshot adapter cxi0"),
        (
            "mkdir -p class/infiniband/rdmap0/device; "
            "ln -s ../efa class/infiniband/rdmap0/device/driver",
            "the EFA adapter rdmap0",
        ),
    ],
)
def test_an_adapter_for_libfabric_gets_the_flag_named(ingot, made, adapter):
    need_namespaces()
    inside = [
        "unshare",
        "--mount",
        "sh",
        "-ec",
        f'mount -t tmpfs none /sys; cd /sys; {made}; exec "$@"',
        "-",
    ]
    assert (
        succeed(*inside, ingot.ingot, "probe", "--suggest").stdout == "--transports=shm,tcp,ofi\n"
    )
    warned = succeed(*inside, ingot.mpiexec, "-n", "2", ingot.hello).stderr
    assert warned.count(f"{adapter} needs it. Fix: build with --transports=shm,tcp,verbs,ofi") == 1


def arm64_libraries():
    home = CACHE / "arm64"
    packages = ["libabsl-dev", "libgtest-dev", "libgmock-dev", "libhwloc-dev"]
    complete = home / "+".join(packages)
    if not complete.exists():
        (home / "lists/partial").mkdir(parents=True, exist_ok=True)
        apt = [
            "apt-get",
            "-oAPT::Architecture=arm64",
            "-oAPT::Architectures=arm64",
            "-oAPT::Sandbox::User=root",
        ]
        apt += [
            f"-oDir::State::Lists={home}/lists",
            "-oDir::State::status=/dev/null",
            f"-oDir::Cache={home}",
        ]
        for command in (["update"], ["download", *packages]):
            got = run(*apt, *command, cwd=home, timeout=600)
            need(got.returncode == 0, f"cannot download Debian's arm64 packages: {got.stderr}")
        for package in home.glob("*.deb"):
            succeed("dpkg", "-x", package, home)
        complete.touch()
    return home


def test_aarch64_passes_the_ring_and_engine_tests_under_emulation(ingot):
    need_programs("aarch64-linux-gnu-g++", "qemu-aarch64")
    home = arm64_libraries()
    # What carries messages and their data is optimised, as is the slow work of the test program.
    hot = ["ring", "pt2pt", "transports", "core/collective", "core/datatype", "tests/mpi"]
    flags = ["--config=aarch64", "--config=workstation", unoptimised(*hot)]
    flags += [f"--repo_env={name}_HOME={home}" for name in ("ABSEIL", "GOOGLETEST", "HWLOC")]
    tests = ["//core/ring:ring_test", "//core/pt2pt:matcher_test", "//tests/fuzz:records_test"]
    built("build", *flags, "//:ingot", "//tests/mpi:suite", *tests)
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    for test in tests:
        succeed(*qemu, ROOT / "bazel-bin" / test[2:].replace(":", "/"), env={"FUZZ_ROUNDS": "50"})
    assert "AArch64" in succeed("readelf", "-h", ROOT / "bazel-bin/ingot").stdout
    suite = [
        *qemu,
        ROOT / "bazel-bin/tests/mpi/suite",
        "--light",
        "--gtest_filter=Transport*:Coll*",
    ]
    for transport in ("shm", "tcp"):
        job = [*qemu, ROOT / "bazel-bin/ingot", "run", "-n", "2", *suite]
        assert "PASSED" in succeed(*job, env={"INGOT_TRANSPORTS": transport}).stdout
