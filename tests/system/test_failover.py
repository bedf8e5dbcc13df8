"""Rails go down under a checked stream between two guests. rail0 carries ssh and TCP."""

import re

import pytest
from guests import ON, PAIR, only_line, scenes_of
from support import carriers

BASE = "INGOT_REPORT=1 INGOT_VERBS_ACK_TIMEOUT=17 INGOT_PEER_TIMEOUT=4 INGOT_TCP_INTERFACES=rail0"


def cut(devices, cuts, settings=""):
    job = f"$tests/cut-rails {cuts} -- {PAIR} $troubles"
    return f"{BASE} INGOT_VERBS_DEVICES={devices} {settings} {job}"


def deaths(device):
    only = f"INGOT_PEER_TIMEOUT=4 INGOT_TRANSPORTS=verbs INGOT_VERBS_DEVICES={device}"
    return {
        "survive": f"{only} INGOT_GRACE_MS=60000 {ON} node0:1,node1:2 $troubles survive",
        "deadlock": f"{only} {PAIR} $troubles deadlock",
        "slow": f"{only} {PAIR} $troubles slow 8",
    }


# A device may wedge after its link has been down, so each scene has rails of its own.
BOOTS = {
    "rxe": (
        ["--nodes", "2", "--rails", "9"],
        {
            **deaths("rxe0"),
            "ring_first": cut("rxe1,rxe2", "node1:rail1 node0:rail2"),
            "ring_last": cut("rxe3,rxe4", "node0:rail4 node1:rail3", "INGOT_TRANSPORTS=verbs"),
            "direct": cut(
                "rxe5,rxe6", "node0:rail5", "INGOT_VERBS_CONNECT=direct INGOT_VERBS_ANNOUNCE=poll"
            ),
            "ringless": cut("rxe7,rxe8", "node1:rail7 node0:rail8", "INGOT_VERBS_RINGS=0"),
        },
    ),
    "siw": (
        ["--nodes", "2", "--rails", "5", "--fabric", "siw"],
        {
            **deaths("siw0"),
            "ring_first": cut("siw1,siw2", "node1:rail1 node0:rail2"),
            "ring_last": cut("siw3,siw4", "node0:rail4 node1:rail3", "INGOT_TRANSPORTS=verbs"),
        },
    ),
}
EACH_FABRIC = pytest.mark.parametrize("fabric", BOOTS)


@pytest.fixture(scope="module")
def scene(ingot, tmp_path_factory):
    return scenes_of(ingot, BOOTS, tmp_path_factory)


def warnings(done):
    return re.findall(r"^ingot: warning: (.*)", done.stderr, re.M)


@EACH_FABRIC
def test_the_ring_moves_to_the_next_rail_and_then_to_tcp(scene, fabric):
    done = scene(fabric, "ring_first")
    assert "tcp" in carriers(done)
    first, second = warnings(done)
    assert f"carries on without {fabric}1" in first
    assert "carries on over tcp" in second and f"{fabric}2" in second


@EACH_FABRIC
def test_without_tcp_the_last_rail_ends_the_job(scene, fabric):
    done = scene(fabric, "ring_last")
    (warning,) = warnings(done)
    assert f"carries on without {fabric}4" in warning
    assert done.returncode == 1 and re.search(f"cannot talk to rank .*{fabric}3", done.stderr)


def test_a_link_without_a_ring_does_the_same(scene):
    done = scene("rxe", "ringless")
    first, second = warnings(done)
    assert "tcp" in carriers(done)
    assert "carries on without rxe7" in first and "carries on over tcp" in second


def test_a_polled_ring_moves_between_direct_connections(scene):
    done = scene("rxe", "direct")
    assert "tcp" not in carriers(done) and "carries on without rxe5" in only_line(done)


@EACH_FABRIC
def test_deaths_and_deadlocks_are_told_from_slowness(scene, fabric):
    assert "rank 1 on node1 was killed by signal 9" in only_line(scene(fabric, "survive"))
    assert scene(fabric, "survive").stdout.splitlines() == ["58 58 58 58 0"] * 2
    assert "rank 1 on node1 waits in MPI_Ssend" in scene(fabric, "deadlock").stderr
    assert (scene(fabric, "slow").stderr, scene(fabric, "slow").returncode) == ("", 0)
