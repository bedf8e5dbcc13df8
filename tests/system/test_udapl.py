"""uDAPL over the real library, the POSIX layer, and what a Solaris-like platform selects."""

import json
import re
from pathlib import Path

import pytest
from guests import COLLECTIVES, LARGE, ON, PAIR, SUITE, only_line, scenes_of
from jobs import compile_roles
from support import bazel, carriers, run, succeed

STOCK = Path("/etc/dat.conf")
ENTRY = '{} u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 "{} 0" ""\\r\\n'
RAILS = (
    ENTRY.format("ia0", "rail0") + ENTRY.format("ia1", "10.77.1.1") + ENTRY.format("ia1", "rail1")
)
WRITE_CONF = f"{{ cat {STOCK}; echo; printf '{RAILS}'; }} >/tmp/dat.conf"
CONF = "DAT_OVERRIDE=/tmp/dat.conf INGOT_REPORT=1"
UDAPL = f"{CONF} INGOT_TRANSPORTS=udapl"
LISTENERS = "rdma resource show cm_id | grep -c LISTEN"
CALLS = "/sys/class/infiniband/rxe1/ports/1/cm_tx_msgs/req"
COUNT_LISTENERS = (
    "rm -f /tmp/go; $mpiexec -n 2 $actor pause /tmp/go >/tmp/out & "
    f"until grep -q last /tmp/out; do sleep 0.2; done; {LISTENERS}; touch /tmp/go; wait $!"
)

CUT_CONF = "".join(ENTRY.format(f"ia{rail}", f"rail{rail}") for rail in range(1, 5))
CUT = f"{CONF} INGOT_PEER_TIMEOUT=4 INGOT_TCP_INTERFACES=rail0"


def cuts(fabric):
    """As in test_failover.py: rail0 carries ssh and TCP, and each scene has rails of its own."""

    def cut(transports, adapters, rails):
        job = f"$tests/cut-rails {rails} -- {PAIR} $troubles"
        return f"{CUT} INGOT_TRANSPORTS={transports} INGOT_UDAPL_ADAPTERS={adapters} {job}"

    return (
        ["--nodes", "2", "--rails", "5", "--fabric", fabric],
        {
            "conf": f"printf '{CUT_CONF}' | tee /tmp/dat.conf | $rsh node1 'cat >/tmp/dat.conf'",
            "to_tcp": cut("udapl,tcp", "ia1,ia2", "node1:rail1 node0:rail2"),
            "no_tcp": cut("udapl", "ia3,ia4", "node0:rail4 node1:rail3"),
        },
    )


BOOTS = {
    "cut": cuts("rxe"),
    "roce": (
        ["--nodes", "2", "--rails", "2"],
        {
            "conf": f"{WRITE_CONF}; $rsh node1 'cat >/tmp/dat.conf' </tmp/dat.conf",
            "probe": f"{CONF} $ingot probe --json",
            "stock": "$mpiexec -n 2 $hello; INGOT_TRANSPORTS=^verbs,shm $mpiexec -n 2 $hello",
            "stock_demanded": "INGOT_TRANSPORTS=udapl $mpiexec -n 2 $hello",
            "local": f"{UDAPL} $mpiexec -n 3 {SUITE}",
            "pair": f"{UDAPL} {PAIR} {SUITE}",
            "collectives": f"{CONF} INGOT_TRANSPORTS=^verbs {ON} node0:2,node1:2 {COLLECTIVES}",
            "endings": f"for _ in 1 2 3 4 5 6; do {UDAPL} MALLOC_PERTURB_=165 $mpiexec -n 5 "
            "$suite --light --gtest_filter=Collective.Alltoall || exit; done",
            "spawn": f"{UDAPL} $mpiexec -n 2 $roles SpawnTwoGenerations",
            "chosen": f"{UDAPL} INGOT_UDAPL_ADAPTERS=ia1 {PAIR} {LARGE}",
            "outranked": f"{CONF} INGOT_TRANSPORTS=verbs,udapl {PAIR} {LARGE}",
            "unopened": f"export {CONF}; {COUNT_LISTENERS}; "
            f"export INGOT_TRANSPORTS=^udapl; {COUNT_LISTENERS}; "
            f"export INGOT_TRANSPORTS=shm,verbs,udapl; {COUNT_LISTENERS}",
            "stranger": f"{UDAPL} $mpiexec -n 2 $tests/knock-on-cm $actor",
            # node0 takes node1's address too, and so refuses its own calls, ten times a second.
            "refused": "ip addr add 10.77.1.2/32 dev rail1; "
            f"{UDAPL} INGOT_UDAPL_ADAPTERS=ia1 timeout 10 {PAIR} {LARGE} >/dev/null & "
            f"cat {CALLS}; sleep 9; cat {CALLS}; rdma resource show qp | grep -c 'type RC'; wait",
        },
    ),
    "iwarp": (
        ["--nodes", "2", "--rails", "2", "--fabric", "siw"],
        {
            "conf": f"{WRITE_CONF}; $rsh node1 'cat >/tmp/dat.conf' </tmp/dat.conf",
            "pair": f"{UDAPL} {PAIR} {SUITE}",
        },
    ),
}


@pytest.fixture(scope="module")
def scene(posix, tmp_path_factory):
    return scenes_of(posix, BOOTS, tmp_path_factory, roles=compile_roles(posix.mpicc, "-static"))


def udapl_in(report):
    return next(each for each in json.loads(report)["components"] if each["name"] == "udapl")


def test_it_is_static_and_loads_nothing(posix):
    assert "no dynamic section" in succeed("readelf", "-d", posix.ingot).stdout
    assert "dlopen" not in succeed("nm", "--undefined-only", posix.prefix / "lib/libingot.a").stdout


def test_the_posix_layer_makes_no_linux_call(posix):
    called = succeed("nm", "--undefined-only", posix.prefix / "lib/libingot.a").stdout
    assert "shm_open" in called
    assert not re.search(r"epoll|memfd|process_vm|prctl", called)


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_the_suite_passes_on_the_posix_layer(posix, transport):
    env = {"INGOT_TRANSPORTS": transport, "INGOT_REPORT": "1"}
    before = set(Path("/tmp").glob("ingot-*/*"))
    done = run(
        posix.mpiexec, "-n", "3", posix.suite, "--threads", "--gtest_filter=-Huge.*", env=env
    )
    assert carriers(done) == {transport}
    assert set(Path("/tmp").glob("ingot-*/*")) <= before


def test_the_stock_file_is_silent_in_a_job_and_clear_in_the_probe(posix):
    done = succeed(posix.mpiexec, "-n", "2", posix.hello)
    assert done.stderr == "" and len(done.stdout.splitlines()) == 2
    lines = [n for n, line in enumerate(STOCK.read_text().splitlines(), 1) if line[:1].isalpha()]
    devices = udapl_in(succeed(posix.ingot, "probe", "--json").stdout)["devices"]
    assert [each["entry"] for each in devices] == [f"{STOCK}:{line}" for line in lines]
    table = succeed(posix.ingot, "probe").stdout
    assert re.search(
        r"mlx4_0-1: /etc/dat.conf:\d+: its provider libdaploscm.so.2 is not linked", table
    )
    assert re.search(r"ofa-v2-ib0: /etc/dat.conf:\d+: 'ib0' is not an IPv4 interface", table)


@pytest.mark.parametrize(
    ("path", "reason"), [("/dev/null", "lists no adapter"), ("/none", "No such file")]
)
def test_a_missing_or_empty_file_matters_only_if_udapl_is_asked_for(posix, path, reason):
    assert succeed(posix.hello, env={"DAT_OVERRIDE": path}).stderr == ""
    asked = run(posix.hello, env={"DAT_OVERRIDE": path, "INGOT_TRANSPORTS": "udapl"})
    assert asked.returncode == 1 and reason in asked.stderr


def test_a_misspelt_adapter_is_an_error(posix):
    done = run(posix.hello, env={"INGOT_UDAPL_ADAPTERS": "ofa-v2-ibo"})
    assert done.returncode == 1 and "did you mean ofa-v2-ib0?" in done.stderr


@pytest.mark.parametrize(
    ("boot", "title"), [("roce", "local"), ("roce", "pair"), ("iwarp", "pair")]
)
def test_the_suite_passes_on_both_adapters(scene, boot, title):
    assert carriers(scene(boot, title)) == {"udapl/ia0", "udapl/ia1"}


def test_spawned_jobs_talk_to_their_parents(scene):
    assert any(each.startswith("udapl") for each in carriers(scene("roce", "spawn")))


def test_collectives_pass_between_guests(scene):
    assert {name.split("/")[0] for name in carriers(scene("roce", "collectives"))} == {
        "shm",
        "udapl",
    }


def test_closing_many_connections_at_once_reads_no_freed_memory(scene):
    assert "udapl/ia0" in carriers(scene("roce", "endings"))


def test_the_probe_finds_the_entries_that_work(scene):
    devices = udapl_in(scene("roce", "probe").stdout)["devices"]
    assert [(each["name"], each["address"]) for each in devices if each["usable"]] == [
        ("ia0", "10.77.0.1"),
        ("ia1", "10.77.1.1"),
    ]
    assert "the same adapter as ia1" in devices[-1]["reason"]


def test_the_provider_is_quiet_beside_real_devices(scene):
    done = scene("roce", "stock")
    assert done.stderr == "" and len(done.stdout.splitlines()) == done.stdout.count("sum 1") == 4
    assert "no entry of /etc/dat.conf works" in only_line(scene("roce", "stock_demanded"))


def test_a_setting_chooses_the_adapter(scene):
    assert carriers(scene("roce", "chosen")) == {"udapl/ia1"}


def test_verbs_outranks_it_and_keeps_it_closed(scene):
    assert carriers(scene("roce", "outranked")) == {"verbs/rxe0", "verbs/rxe1"}
    by_default, without, named = map(int, scene("roce", "unopened").stdout.split())
    assert by_default == without < named


def test_a_stranger_is_refused(scene):
    done = scene("roce", "stranger")
    assert carriers(done) and "RDMA_CM_EVENT_REJECTED" in done.stdout


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], {"platform/linux", "transports/verbs"}),
        (["--platforms=//platform/bazel/solaris"], {"platform/posix", "transports/udapl"}),
    ],
)
def test_the_platform_selects_its_layer_and_its_network(flags, expected):
    done = bazel("cquery", "deps(//:ingot)", *flags)
    assert done.returncode == 0, done.stderr
    pattern = r"^//(platform/(?:linux|posix)|transports/(?:verbs|udapl)):"
    assert set(re.findall(pattern, done.stdout, re.M)) == expected


def test_solaris_refuses_what_only_linux_has():
    done = bazel(
        "build",
        "--nobuild",
        "//:ingot",
        "--platforms=//platform/bazel/solaris",
        "--transports=verbs",
    )
    assert "exist only on Linux" in done.stderr


def test_the_ring_moves_to_the_next_adapter_and_then_to_tcp(scene):
    done = scene("cut", "to_tcp")
    first, second = re.findall(r"^ingot: warning: (.*)", done.stderr, re.M)
    assert "tcp" in carriers(done)
    assert "carries on without ia1" in first and "carries on over tcp" in second


def test_without_tcp_the_last_adapter_ends_the_job(scene):
    done = scene("cut", "no_tcp")
    assert "carries on without ia4" in done.stderr
    assert done.returncode == 1 and re.search("cannot talk to rank .*ia3", done.stderr)


def test_a_failed_dial_leaks_no_endpoint(scene):
    earlier, later, pairs = map(int, scene("roce", "refused").stdout.split())
    assert later > earlier + 10 and pairs <= 2
