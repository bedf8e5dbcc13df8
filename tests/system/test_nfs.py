"""MPI-IO, saves and profiles between two guests that are clients of the kernel's NFS server."""

import hashlib
import json

import pytest
from guests import ON, PAIR, built, scenes_of
from jobs import compile_roles
from support import ROOT, succeed, unpacked

WAYS = ["contiguous", "strided", "collective", "growing"]
CONTENTS = bytes(1 + at % 251 for at in range(37 * 300))  # As in neighbours.c.
LOCKING = ["v4", "v3"]
LOCAL = {"no_locks": "nolock", "local_locks": "local_lock=posix"}
# Saved on node0 over shared memory, it goes on with a rank on each, over verbs.
MOVES = """export STEPS=20; cd $(mktemp -d -p /run/nfs/v4); touch go-0
    $mpiexec -n 2 $roles ChurnAlone; rm go-0 running-*
    $mpiexec --checkpoint-dir saves -n 2 $roles ChurnAlone 2>/dev/null &
    until [ -e running-1 ]; do sleep 0.1; done
    kill $!; wait; touch go-0
    INGOT_TRANSPORTS=verbs $ingot restart saves --rsh $rsh -H node1,node0"""
PROFILES = f"""cd $(mktemp -d -p /run/nfs/v4); $rsh node1 date -s +1hour >/dev/null
    INGOT_TRANSPORTS=tcp ROUNDS=20 {PAIR} --profile . --trace $roles CallForLong >/dev/null 2>&1
    tr -d '\\n' <profile.json; echo; tr -d '\\n' <trace.json; echo"""

SCENES = {
    "mount": "$rsh node1 $tests/mount-nfs $nfs && $tests/mount-nfs $nfs",
    **{name: f"{PAIR} $neighbours write /run/nfs/{name}/{name}" for name in [*LOCKING, *LOCAL]},
    "one_node": f"{ON} node0:2 $neighbours write /run/nfs/no_locks/one_node",
    "read_only": f"{PAIR} $neighbours read /run/nfs/no_locks/one_node",
    "random": f"{ON} node0:2,node1:1 env TMPDIR=/run/nfs/v4 "
    "$random --light --programs 2 --seed 7000",
    "server": "$rsh node1 'cd /run/export && sha256sum *'",
    "moves": MOVES,
    "profiles": PROFILES,
}
BOOTS = {"nfs": (["--nodes", "2", "--nfs"], SCENES)}


@pytest.fixture(scope="module")
def printed(ingot, tmp_path_factory):
    """Returns a function from a scene's title to its lines, once it is known to have passed."""
    program = tmp_path_factory.mktemp("neighbours") / "neighbours"
    succeed(ingot.mpicc, "-static", ROOT / "tests/system/neighbours.c", "-o", program)
    scene = scenes_of(
        ingot,
        BOOTS,
        tmp_path_factory,
        neighbours=program,
        roles=compile_roles(ingot.mpicc, "-static"),
        nfs=unpacked("nfs-kernel-server", "nfs-common", "rpcbind"),
        random=built("//tests/random:random_programs", tmp_path_factory),
    )

    def lines(title):
        done = scene("nfs", title)
        assert done.returncode == 0, done.stdout + done.stderr
        assert title == "mount" or done.stderr == ""
        return done.stdout.splitlines()

    lines("mount")
    return lines


def results(lines, name):
    return [line.removeprefix(f"{name}: ") for line in lines if line.startswith(f"{name}: ")]


@pytest.mark.parametrize("title", [*LOCKING, "one_node"])
@pytest.mark.parametrize("way", WAYS)
def test_neighbouring_bytes_reach_both_ranks_and_the_server(printed, title, way):
    assert results(printed(title), way) == ["0 wrong"] * 2
    assert f"{hashlib.sha256(CONTENTS).hexdigest()}  {title}-{way}" in printed("server")


@pytest.mark.parametrize("title", LOCKING)
def test_the_size_follows_the_other_nodes_writes(printed, title):
    assert results(printed(title), "sizes") == ["0 wrong"] * 2


@pytest.mark.parametrize("title", LOCKING)
def test_a_hint_names_the_file_system(printed, title):
    assert results(printed(title), "file_system") == ["nfs"] * 2


@pytest.mark.parametrize(("title", "option"), LOCAL.items())
def test_two_nodes_may_not_write_where_locks_are_local(printed, title, option):
    reasons = results(printed(title), "refused with MPI_ERR_IO")
    assert [option in reason for reason in reasons] == [True] * 2, printed(title)


@pytest.mark.parametrize("way", WAYS)
def test_two_nodes_may_read_where_locks_are_local(printed, way):
    assert results(printed("read_only"), way) == ["0 wrong"] * 2


def test_random_programs_pass_in_silence_with_their_files_on_nfs(printed):
    assert printed("random") == []


def test_a_saved_job_goes_on_between_hosts(printed):
    calm, restarted = printed("moves")
    assert calm == restarted


def test_tcp_between_hosts_with_adapters_is_a_finding(printed):
    findings = json.loads(printed("profiles")[0])["findings"]
    assert any("went over TCP between hosts that have RDMA adapters" in each for each in findings)


def test_the_trace_aligns_clocks_that_are_an_hour_apart(printed):
    events = json.loads(printed("profiles")[1])["traceEvents"]
    starts, ends = ({each["id"]: each["ts"] for each in events if each["ph"] == ph} for ph in "sf")
    assert len(starts) >= 40 and all(starts[each] <= ends[each] for each in starts)
    assert max(ends.values()) < 600e6
