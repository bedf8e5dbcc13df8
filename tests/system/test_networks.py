"""TCP between network namespaces, other launchers, and strangers."""

import os
import re
import socket
import struct
from pathlib import Path

import pytest
from support import (
    carriers,
    eventually,
    isolated,
    need_namespaces,
    need_programs,
    run,
    start,
    succeed,
    unpacked,
)

TRANSPORT_TESTS = "--gtest_filter=Transport*"
REPORT = {"INGOT_REPORT": "1"}


@pytest.fixture
def two_hosts(ingot):
    need_namespaces()
    need_programs("ip")
    return lambda network, *command, env=None: isolated(
        "two-hosts", network, ingot.mpiexec, "-H", "left:2,right:2", *command, env=env
    )


@pytest.mark.parametrize("network", ["ipv4", "ipv6"])
def test_tcp_finds_its_way_past_decoys(ingot, two_hosts, network):
    assert carriers(two_hosts(network, ingot.suite, TRANSPORT_TESTS, env=REPORT)) == {"shm", "tcp"}


@pytest.mark.parametrize(
    ("interface", "tried"),
    [("docker0", "172.17.0.1 (an address of this host too)"), ("dead", "(no answer in 1 s)")],
)
def test_an_impossible_connection_names_both_hosts_and_what_was_tried(
    ingot, two_hosts, interface, tried
):
    done = two_hosts(
        "ipv4", ingot.hello, env={"INGOT_TCP_INTERFACES": interface, "INGOT_CONNECT_TIMEOUT": "1"}
    )
    assert done.returncode == 1
    assert all(
        text in done.stderr for text in ("on left", "on right", tried, "INGOT_TCP_INTERFACES")
    )


def test_a_job_starts_under_hydra(ingot):
    hydra = unpacked("mpich") / "usr/bin/mpiexec.hydra"
    options = ["-launcher", "fork", "-iface", "lo", "-hosts", "127.0.0.1", "-n", "3"]
    assert carriers(succeed(hydra, *options, ingot.suite, TRANSPORT_TESTS, env=REPORT)) == {"shm"}


def test_a_job_starts_under_slurm(ingot, tmp_path):
    need_namespaces()
    slurm = unpacked("slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "munge")
    script = f"""
        INGOT_REPORT=1 srun --mpi=pmi2 -N2 -n4 {ingot.suite} --light --gtest_filter=-Huge.* &&
        srun --mpi=pmi2 -N2 -n2 {ingot.ingot} probe &&
        ! srun --mpi=none -N2 -n2 {ingot.hello}"""
    done = isolated("with-slurm", slurm, tmp_path, "sh", "-c", script)
    assert carriers(done) == {"shm"}
    assert "PASSED" in done.stdout and "COMPONENT" in done.stdout
    assert "use 'srun --mpi=pmi2'" in done.stderr and "Hello" not in done.stdout


def listeners_of(process):
    """The TCP port and the Unix name on which a process listens, once it has both."""
    sockets = set()
    for fd in Path(f"/proc/{process}/fd").iterdir():
        sockets.update(re.findall(r"socket:\[(\d+)", os.path.realpath(fd)))

    def rows(*tables):
        paths = [Path("/proc/net", table) for table in tables]
        return [
            line.split()
            for path in paths
            if path.exists()
            for line in path.read_text().splitlines()
        ]

    ports = [
        int(row[1][-4:], 16) for row in rows("tcp", "tcp6") if row[9] in sockets and row[3] == "0A"
    ]
    names = [row[7][1:] for row in rows("unix") if row[6] in sockets and row[3] == "00010000"]
    return ports and names and (ports[0], names[0])


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_strangers_are_turned_away_without_harm(ingot, tmp_path, transport):
    go = tmp_path / "go"
    script = f"[ $PMI_RANK = 0 ] && echo $$ >&2; exec {ingot.actor} pause {go}"
    hide = {"INGOT_TRANSPORTS": "shm,tcp", "INGOT_CONNECT_TIMEOUT": "1"}
    only = ["-env", "INGOT_TRANSPORTS", transport]
    job = start(
        ingot.mpiexec, "-n", "1", "sh", "-c", script, ":", *only, "sh", "-c", script, env=hide
    )
    try:
        process = int(job.stderr.readline())
        port, name = eventually(lambda: listeners_of(process))
        # A well-formed greeting from "rank 1", but for the secret; and one of another protocol.
        forged = [
            struct.pack("<Iii16sI", version, 1, 0, bytes(16), 0) for version in (0x1A607001, 7)
        ]
        held = []
        for message in [b"", b"GET / HTTP/1.1\r\n\r\n", os.urandom(5000), *forged]:
            tcp = socket.create_connection(("127.0.0.1", port), timeout=30)
            unix = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            unix.settimeout(30)
            unix.connect("\0" + name)
            held += [tcp, unix]
            tcp.sendall(message)
            if message:
                unix.sendall(message + struct.pack("<I", 0))
            for connection in [tcp, unix] if message else [tcp]:
                try:
                    assert connection.recv(100) == b""
                except ConnectionResetError:
                    pass
    finally:
        go.touch()
        out, err = job.communicate(timeout=60)
    assert job.returncode == 0 and "sum 1" in out and err == ""


def test_a_rank_of_an_incompatible_build_is_named(ingot):
    # Joins the job by hand, with a card of another protocol version.
    impostor = """
        ask() { echo "cmd=$1" >&$PMI_FD; read -r answer <&$PMI_FD; }
        ask init; ask "put key=ingot-1 value=AAAAAAAAAAAA"; ask barrier_in; exec sleep 100"""
    done = run(ingot.mpiexec, "-n", "1", ingot.hello, ":", "bash", "-c", impostor)
    assert done.returncode == 1
    assert "cannot talk to rank 1: it runs an incompatible version" in done.stderr
