"""What job scripts ask of mpiexec: allocations, output, limits, bindings and a tree of hosts."""

import json
import re
from collections import Counter

import pytest
from support import carriers, from_conda, isolated, need_namespaces, run, succeed, unpacked

WHERE = ["sh", "-c", "echo $REACHED"]
BOTH = ["sh", "-c", "echo out $PMI_RANK; printf 'err %s' $PMI_RANK >&2"]
TWO_SOCKETS = {"HWLOC_SYNTHETIC": "package:2 numa:1 l3:1 core:4 pu:2"}


def lines(text):
    return sorted(text.splitlines())


@pytest.mark.parametrize(
    ("variable", "text"),
    [
        ("PBS_NODEFILE", "a\na\nb\n"),
        ("PBS_NODEFILE", "\ufeffa\r\nb\r\na"),
        ("PE_HOSTFILE", "a 2 all.q@a UNDEFINED\nb 1 all.q@b <NULL>\n"),
        ("LSB_DJOB_HOSTFILE", "a\na\nb\n"),
        ("LSB_MCPU_HOSTS", "a 2 b 1 "),
    ],
)
def test_an_allocation_gives_the_hosts_and_slots(ingot, remote_shell, tmp_path, variable, text):
    (tmp_path / "hosts").write_text(text)
    env = {variable: text if variable == "LSB_MCPU_HOSTS" else str(tmp_path / "hosts")}
    job = [ingot.mpiexec, "--rsh", remote_shell]
    assert lines(succeed(*job, *WHERE, env=env).stdout) == ["a", "a", "b"]
    assert succeed(*job, "-H", "c", *WHERE, env=env).stdout == "c\n"


def test_an_allocation_that_cannot_be_read_is_an_error(ingot):
    done = run(ingot.mpiexec, "true", env={"PBS_NODEFILE": "/no/such/file"})
    assert done.returncode == 2 and "PBS_NODEFILE" in done.stderr and "--host" in done.stderr


def under_slurm(folder, script):
    need_namespaces()
    slurm = unpacked("slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "munge")
    return isolated("with-slurm", slurm, folder, "sh", "-ec", script)


def test_in_a_slurm_job_ranks_start_through_srun(ingot, tmp_path):
    where = "sh -c 'echo on $SLURMD_NODENAME $OMPI_COMM_WORLD_LOCAL_RANK'"
    script = f"salloc -N2 -n4 {ingot.mpiexec} {where}; "
    script += f"INGOT_REPORT=1 salloc -N2 -n4 {ingot.mpiexec} {ingot.hello}"
    done = under_slurm(tmp_path, script)
    assert carriers(done) and done.stdout.count("sum 6") == 4
    assert sorted(re.findall("^on (.*)", done.stdout, re.M)) == ["one 0", "one 1", "two 0", "two 1"]


def test_srun_starts_a_job_through_pmix(ingot, tmp_path):
    srun = "srun --mpi=pmix -N2 -n4"
    script = f"INGOT_REPORT=1 {srun} {ingot.suite} --light --gtest_filter=-Huge.*; "
    script += f"INGOT_PROFILE={tmp_path} {srun} {ingot.hello}; "
    script += f"{srun} {ingot.ingot} probe --require pmix; "
    done = under_slurm(tmp_path, script + f"{srun} {ingot.actor} abort || echo status $?")
    assert carriers(done) and "PASSED" in done.stdout and done.stdout.count("sum 6") == 4
    assert re.search("status [1-9]", done.stdout) and done.stdout.count("COMPONENT") == 1
    ranks = json.loads((tmp_path / "profile.json").read_text())["ranks"]
    assert [each["calls"]["MPI_Allreduce"]["count"] for each in ranks] == [1] * 4


def test_prterun_starts_a_job_through_pmix(ingot):
    need_namespaces()
    prterun = [from_conda("openmpi5") / "bin/prterun", "--allow-run-as-root", "-n", "3"]
    alone = ["unshare", "--net", "sh", "-c", 'ip link set lo up; exec "$@"', "-"]
    job = [*alone, *prterun, "--map-by", ":OVERSUBSCRIBE"]
    done = succeed(
        *job, ingot.suite, "--light", "--gtest_filter=-Huge.*", env={"INGOT_REPORT": "1"}
    )
    assert carriers(done) == {"shm"} and "PASSED" in done.stdout
    assert succeed(*job, ingot.hello).stdout.count("sum 3") == 3
    assert run(*job, ingot.actor, "abort").returncode == 42


@pytest.fixture
def logged_shell(tmp_path):
    """A remote shell that logs who reaches whom, and cannot reach the host `down`."""
    script = tmp_path / "rsh"
    script.write_text(
        f'#!/bin/sh\necho "${{REACHED:-top}} $1" >>{tmp_path}/log\n'
        '[ "$1" != down ] || exit 255\nREACHED=$1 exec sh -c "$2"\n'
    )
    script.chmod(0o755)
    return script


def test_hosts_are_reached_as_a_tree(ingot, logged_shell, tmp_path):
    job = [ingot.mpiexec, "--rsh", logged_shell, "--fanout", "2", "-H", "a,b,c,d,e,f,g,h,i"]
    assert succeed(*job, ingot.hello).stdout.count("sum 36") == 9
    starters = Counter(line.split()[0] for line in (tmp_path / "log").read_text().splitlines())
    assert starters == {"top": 2, "a": 2, "b": 2, "c": 2, "d": 1}
    assert succeed(*job, "--stdin", "8", "cat", input="to the leaf\n").stdout == "to the leaf\n"


def test_a_failure_deep_in_the_tree_ends_the_job(ingot, logged_shell):
    job = [ingot.mpiexec, "--rsh", logged_shell, "--fanout", "1", "-H"]
    down = run(*job, "a,b,down,d", ingot.hello)
    assert down.returncode == 1 and "cannot start ranks on down" in down.stderr
    lost = run(
        *job, "a,b,c", "sh", "-c", "[ $PMI_RANK != 1 ] || kill -9 $PPID; sleep 100", timeout=30
    )
    assert lost.returncode != 0 and "rank 1" in lost.stderr


@pytest.mark.parametrize(
    ("options", "label"),
    [
        (["-l"], "[{0}] "),
        (["--tag-output"], "[1,{0}]<std{1}>:"),
        (["-prepend-pattern", "%r|"], "{0}|"),
    ],
)
def test_lines_are_labelled(ingot, options, label):
    done = succeed(ingot.mpiexec, "-n", "2", *options, *BOTH)
    for name, text in (("out", done.stdout), ("err", done.stderr)):
        assert lines(text) == [f"{label.format(rank, name)}{name} {rank}" for rank in (0, 1)]


def test_output_goes_to_files(ingot, tmp_path):
    job = [ingot.mpiexec, "-n", "2"]
    assert lines(succeed(*job, "--output-filename", "a b", *BOTH, cwd=tmp_path).stdout) == [
        "out 0",
        "out 1",
    ]
    assert (tmp_path / "a b/1/rank.1/stdout").read_text() == "out 1\n"
    assert (tmp_path / "a b/1/rank.0/stderr").read_text() == "err 0"
    done = succeed(*job, "-outfile-pattern", "o.%r", "-errfile-pattern", "e", *BOTH, cwd=tmp_path)
    assert done.stdout + done.stderr == "" and (tmp_path / "o.0").read_text() == "out 0\n"
    assert sorted(re.findall(r"err \d", (tmp_path / "e").read_text())) == ["err 0", "err 1"]
    refused = run(*job, "-outfile-pattern", "o.0/%r", *BOTH, cwd=tmp_path)
    assert refused.returncode == 1 and "o.0" in refused.stderr


def test_a_time_limit_ends_the_job(ingot):
    for options, env in ((["--timeout", "1"], {}), ([], {"MPIEXEC_TIMEOUT": "1"})):
        done = run(ingot.mpiexec, "-n", "2", *options, "sleep", "100", env=env, timeout=30)
        assert done.returncode == 110 and "time limit of 1 s" in done.stderr


def test_mca_choices_are_translated_and_the_rest_get_one_warning(ingot):
    options = [
        "-n",
        "2",
        "--mca",
        "btl",
        "self,tcp",
        "--mca",
        "coll",
        "^hcoll",
        "--mca",
        "osc",
        "ucx",
    ]
    done = succeed(ingot.mpiexec, *options, ingot.hello, env={"INGOT_REPORT": "1"})
    assert (
        carriers(done) == {"tcp"} and done.stderr.count("warning: ignoring --mca coll, osc;") == 1
    )
    assert succeed(ingot.mpiexec, "-q", *options, ingot.hello).stderr == ""


def test_wrapper_scripts_learn_their_local_rank(ingot, remote_shell):
    show = "echo $REACHED $OMPI_COMM_WORLD_LOCAL_RANK $MPI_LOCALRANKID $MV2_COMM_WORLD_LOCAL_RANK"
    done = succeed(ingot.mpiexec, "--rsh", remote_shell, "-H", "a:2,b", "sh", "-c", show)
    assert lines(done.stdout) == ["a 0 0 0", "a 1 1 1", "b 0 0 0"]


@pytest.mark.parametrize(
    ("options", "cores"),
    [
        ("--map-by ppr:2:socket:PE=2", ["0-1", "2-3", "4-5", "6-7"]),
        ("-n 3 --map-by socket --bind-to core", ["0", "4", "1"]),
        ("-n 2 --bind-to numa", ["0-3", "4-7"]),
    ],
)
def test_bindings_are_reported_for_a_two_socket_machine(ingot, options, cores):
    done = succeed(ingot.mpiexec, *options.split(), "--report-bindings", "true", env=TWO_SOCKETS)
    reported = sorted(re.findall(r"rank (\d).*: bound to socket \d, core ([\d-]+),", done.stderr))
    assert [each for _, each in reported] == cores


def test_a_communicator_splits_by_the_hardware_that_ranks_are_bound_to(ingot, tmp_path):
    source = """#include <mpi.h>
        #include <stdio.h>
        int main(int argc, char** argv) {
          MPI_Info info; MPI_Comm part; int size = 0;
          MPI_Init(0, 0);
          MPI_Info_create(&info);
          if (argc > 1) MPI_Info_set(info, "mpi_hw_resource_type", argv[1]);
          int kind = argc > 1 ? MPI_COMM_TYPE_HW_GUIDED : MPI_COMM_TYPE_HW_UNGUIDED;
          MPI_Comm_split_type(MPI_COMM_WORLD, kind, 0, info, &part);
          if (part != MPI_COMM_NULL) MPI_Comm_size(part, &size);
          printf("%d\\n", size);
          return MPI_Finalize();
        }"""
    succeed(ingot.mpicc, "-xc", "-", "-xnone", "-o", tmp_path / "app", input=source)
    # This machine's first two processors stand for two sockets.
    env = {"HWLOC_SYNTHETIC": "package:2 core:1 pu:1", "HWLOC_THISSYSTEM": "1"}

    def sizes(binding, *kind):
        job = [ingot.mpiexec, "-n", "3", "--bind-to", binding, tmp_path / "app", *kind]
        return "".join(lines(succeed(*job, env=env).stdout))

    assert sizes("socket", "hwloc://Package") == sizes("core", "Core") == sizes("socket") == "122"
    assert sizes("socket", "mpi_shared_memory") == "333"
    assert sizes("none", "hwloc://Package") == sizes("core", "Teapot") == "000"
