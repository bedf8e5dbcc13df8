"""One rank of a very large job, whose launcher and other ranks are played by the test."""

import base64
import socket
import subprocess
from pathlib import Path

from support import ENVIRONMENT


def start_up(program, size):
    """The keys that rank 1 fetches in MPI_Init, and its private memory then, in KiB."""
    store = {
        "PMI_process_mapping": f"(vector,(0,{size // 100},100))",
        "ingot-secret": base64.urlsafe_b64encode(bytes(16)).decode().rstrip("="),
    }
    ours, theirs = socket.socketpair()
    place = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": "1", "PMI_SIZE": str(size)}
    with subprocess.Popen(
        [program, "pause", "/nonexistent"],
        env={**ENVIRONMENT, **place},
        pass_fds=[theirs.fileno()],
        stdout=subprocess.PIPE,
    ) as rank:
        theirs.close()
        fetched = []
        try:
            for line in ours.makefile():
                words = dict(word.split("=", 1) for word in line.split())
                key = words["key"] if words["cmd"] == "get" else None
                answer = "barrier_out" if words["cmd"] == "barrier_in" else "answer"
                ours.sendall(f"cmd={answer} rc=0 value={store.get(key, '')}\n".encode())
                fetched += [key] if key else []
                if key == "ingot-secret":
                    break
            assert rank.stdout.readline() == b"last words\n"
            memory = Path(f"/proc/{rank.pid}/smaps_rollup").read_text()
        finally:
            rank.kill()
    return fetched, int(memory.split("Anonymous:")[1].split()[0])


def test_start_up_fetches_no_address_and_an_idle_peer_costs_little(ingot):
    _, small = start_up(ingot.actor, 100)
    fetched, large = start_up(ingot.actor, 100000)
    assert fetched == ["PMI_process_mapping", "ingot-secret"]
    per_peer = (large - small) * 1024 / (100000 - 100)
    print("bytes per idle peer:", per_peer)
    assert per_peer <= 128
