"""The probe, the benchmark, the compiler wrappers and the installed files."""

import json
import re
import shutil
from itertools import combinations
from pathlib import Path

import pytest
from support import ROOT, need_namespaces, need_programs, run, succeed

HAS_RDMA = any(Path("/sys/class/infiniband").glob("*"))


def test_probe_json_has_every_component(ingot):
    report = json.loads(succeed(ingot.ingot, "probe", "--json").stdout)
    components = {each["name"]: each for each in report["components"]}
    assert report["build"]["transports"] == ["shm", "tcp", "verbs"]
    assert sorted(components) == ["cuda", "ofi", "pmix", "shm", "tcp", "udapl", "verbs"]
    assert components["shm"]["usable"] and components["tcp"]["devices"]
    assert components["verbs"]["linked"] and not components["udapl"]["linked"]
    assert all(each["usable"] or (each["reason"] and each["fix"]) for each in components.values())


def test_any_program_prints_the_probe(ingot):
    assert (
        succeed(ingot.hello, env={"INGOT_PROBE": "1"}).stdout
        == succeed(ingot.ingot, "probe").stdout
    )


def test_require_sets_the_exit_status(ingot):
    assert run(ingot.ingot, "probe", "--require", "shm,tcp").returncode == 0
    assert run(ingot.ingot, "probe", "--require=cuda").returncode == 1
    assert "did you mean 'verbs'" in run(ingot.ingot, "probe", "--require", "verb").stderr


@pytest.mark.skipif(HAS_RDMA, reason="needs a machine with no RDMA device")
def test_absent_hardware_is_an_error_if_named_and_a_warning_if_wanted(ingot):
    named = run(ingot.mpiexec, "-n", "2", ingot.hello, env={"INGOT_TRANSPORTS": "verbs,shm"})
    assert named.returncode == 1 and "no RDMA device" in named.stderr
    warned = succeed(ingot.mpiexec, "-n", "3", ingot.hello, env={"INGOT_WARN": "all"})
    assert re.fullmatch(
        r"ingot: warning: .*no RDMA device.*Using shm, tcp instead\n", warned.stderr
    )


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_report_names_the_transport(ingot, transport):
    done = succeed(
        ingot.mpiexec,
        "-n",
        "2",
        ingot.hello,
        env={"INGOT_REPORT": "1", "INGOT_TRANSPORTS": transport},
    )
    assert sorted(done.stderr.splitlines()) == [
        f"ingot: rank {rank}: {transport} 2 messages 8 bytes" for rank in range(2)
    ]


def test_the_manual_lists_every_setting(ingot):
    listed = re.findall(r"^INGOT_\w+", succeed(ingot.ingot, "probe", "--settings").stdout, re.M)
    assert listed == re.findall(r"^\| `(INGOT_\w+)`", (ROOT / "docs/running.md").read_text(), re.M)


def test_the_check_passes_on_one_host(ingot):
    done = succeed(ingot.ingot, "bench", "--check", env={"INGOT_TRANSPORTS": "shm,tcp"})
    assert done.stdout.startswith("Ingot ") and re.search(r"^ +shm +tcp$", done.stdout, re.M)
    assert done.stdout.endswith("passed: every byte is right on 2 links, and none is slow\n")


@pytest.mark.parametrize("hosts", ["abcd", "abcde"])
def test_the_check_has_every_pair_of_hosts_meet_once(ingot, remote_shell, hosts):
    check = [
        ingot.ingot,
        "bench",
        "--check",
        "--json",
        "--rsh",
        remote_shell,
        "-H",
        ",".join(hosts),
    ]
    report = json.loads(run(*check, env={"INGOT_TRANSPORTS": "shm,tcp"}).stdout)
    [tcp] = report["transports"]
    assert sorted(tuple(each["hosts"]) for each in tcp["pairs"]) == list(combinations(hosts, 2))
    assert all("slow" in each for each in report["findings"])


def test_bench_measures_each_transport_and_pair(ingot):
    done = succeed(ingot.ingot, "bench", "--json", "-n", "3", env={"INGOT_TRANSPORTS": "^verbs"})
    transports = json.loads(done.stdout)["transports"]
    assert [each["name"] for each in transports] == ["shm", "tcp"]
    for each in transports:
        assert [pair["ranks"] for pair in each["pairs"]] == [[0, 1], [0, 2], [1, 2]]
        assert min(each["latency_us"], each["bandwidth_gb_s"], each["rate_mmsg_s"]) > 0
    assert "measuring tcp" in done.stderr


@pytest.mark.parametrize("command", ["probe", "run", "bench", "cc", "c++"])
def test_help_has_an_example(ingot, command):
    assert "Example:" in succeed(ingot.ingot, command, "--help").stdout


@pytest.mark.parametrize(
    "words",
    [
        "--help",
        "--version",
        "run --help",
        "probe",
        "probe --settings",
        "probe --suggest",
        "cc -show",
    ],
)
def test_a_failed_write_is_an_error(ingot, words):
    done = run("sh", "-c", f'"$1" {words} >/dev/full', "-", ingot.ingot)
    assert done.returncode == 1
    assert done.stderr.endswith("ingot: cannot write standard output: No space left on device\n")


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("run --oversubscribe=true false", "--oversubscribe takes no value"),
        (
            "run -ppn 1 true : -ppn 2 true",
            "-ppn applies to the whole job, but the programs give it different values",
        ),
        ("probe --json=no", "--json takes no value"),
        ("porbe", "'porbe' is not a command; did you mean 'probe'?"),
        ("install", "'install' is not a command; see --help"),
        ("run --frobnicate true", "--frobnicate is not an option. See --help"),
        ("probe -json", "-json is not an option; did you mean --json?"),
        ("probe --verbose", "--verbose is not an option; see --help"),
        (
            "probe --require xpmem",
            "--require: 'xpmem' is not a component; choose from shm, verbs, udapl, tcp, "
            "ofi, cuda, pmix",
        ),
    ],
)
def test_a_wrong_command_line_is_explained(ingot, words, text):
    done = run(ingot.ingot, *words.split())
    assert (done.returncode, done.stderr) == (2, f"ingot: {text}\n")


def test_two_files_run_a_job_in_an_empty_root(ingot, tmp_path):
    need_namespaces()
    for program in (ingot.ingot, ingot.hello):
        shutil.copy(program, tmp_path)
    script = "mkdir proc dev; mount -t proc proc proc; mount --bind /dev dev; "
    script += "chroot . /ingot run -n 2 /hello"
    done = succeed("unshare", "--mount", "sh", "-ec", script, cwd=tmp_path)
    assert done.stdout.count("sum 1") == 2 and done.stderr == ""


def test_the_archive_exports_just_the_header_with_weak_twins(ingot):
    symbols = succeed(
        "nm", "--extern-only", "--defined-only", ingot.prefix / "lib/libingot.a"
    ).stdout
    names = re.findall(r"^\w+ P(MPIX?_\w+)", (ingot.prefix / "include/mpi.h").read_text(), re.M)
    expected = {("W", name) for name in names} | {("T", f"P{name}") for name in names}
    expected.add(("T", "MPIX_Query_cuda_support"))
    own = re.findall(r"^int (\w+)", (ingot.prefix / "include/ingot.h").read_text(), re.M)
    expected |= {("T", name) for name in own}
    # test_fortran.py checks the names in lower case.
    expected |= {("D", f"MPI_F{year}_STATUS{s}_IGNORE") for year in ("", "08") for s in ("", "ES")}
    assert set(re.findall(r"^\w+ (\w) (?!p?mpix?_\w+_$)(\S+)$", symbols, re.M)) == expected


def test_a_cxx_program_can_profile_and_throw(ingot, tmp_path):
    source = tmp_path / "app.cc"
    source.write_text("""
        #include <mpi.h>
        #include <iostream>
        int MPI_Barrier(MPI_Comm comm) { std::cout << "seen "; return PMPI_Barrier(comm); }
        void Throw(MPI_Comm*, int* code, ...) { throw *code; }
        int main() {
          MPI_Errhandler handler;
          MPI_Init(nullptr, nullptr);
          MPI_Comm_create_errhandler(Throw, &handler);
          MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
          try { MPI_Barrier(MPI_COMM_NULL); } catch (int code) { std::cout << code; }
          return MPI_Finalize();
        }""")
    succeed(ingot.mpicxx, "-c", source, "-o", tmp_path / "app.o")
    succeed(ingot.mpicxx, tmp_path / "app.o", "-o", tmp_path / "app")
    assert succeed(tmp_path / "app").stdout == "seen 5"


def test_the_header_is_c89(ingot):
    done = succeed(
        ingot.mpicc,
        "-std=c89",
        "-pedantic",
        "-fsyntax-only",
        "-xc",
        "-",
        input="#include <ingot.h>\n",
    )
    assert done.stderr == ""


def test_wrappers_answer_build_systems(ingot):
    assert succeed(ingot.mpicc, "-showme:compile").stdout == f"-I{ingot.prefix}/include\n"
    assert "-lingot" in succeed(ingot.mpicc, "--showme:link").stdout
    assert "-lingot" not in succeed(ingot.mpicc, "-show", "-c", "a.c").stdout
    assert run(ingot.mpicc, "-showme:nonsense").returncode != 0


@pytest.mark.parametrize(
    ("system", "name", "text", "commands"),
    [
        (
            "cmake",
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.18)\nproject(app C)\nfind_package(MPI REQUIRED)\n"
            "add_executable(app hello.c)\ntarget_link_libraries(app MPI::MPI_C)",
            "cmake -B out && cmake --build out",
        ),
        (
            "meson",
            "meson.build",
            "project('app', 'c')\nexecutable('app', 'hello.c', dependencies: dependency('mpi'))",
            "meson setup out && meson compile -C out",
        ),
        (
            "pkg-config",
            "Makefile",
            "out/app:; mkdir out; cc hello.c $(shell pkg-config --cflags --libs ingot) -o $@",
            "make",
        ),
        ("make", "Makefile", "out/app:; mkdir out; $(shell mpicc -show hello.c -o $@)", "make"),
    ],
    ids=["cmake", "meson", "pkg-config", "make"],
)
def test_the_prefix_may_contain_a_space(ingot, tmp_path, system, name, text, commands):
    need_programs(system)
    prefix = tmp_path / "my mpi"
    for part in ("bin", "include", "lib"):
        shutil.copytree(ingot.prefix / part, prefix / part, symlinks=True)
    shutil.copy(ROOT / "tools/examples/hello.c", tmp_path)
    (tmp_path / name).write_text(text + "\n")
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    succeed("sh", "-c", commands + " && mpiexec -n 2 out/app", cwd=tmp_path, env=env)


def test_a_flooded_receiver_stays_small(ingot):
    assert float(succeed(ingot.mpiexec, "-n", "4", ingot.scaling, "flood").stdout.split()[1]) < 64


def test_64_ranks_stay_small_after_an_all_to_all(ingot):
    assert float(succeed(ingot.mpiexec, "-n", "64", ingot.scaling, "memory").stdout.split()[3]) < 4
