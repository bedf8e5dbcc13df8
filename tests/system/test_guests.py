"""Verbs on the kernel's real stack, in QEMU guests."""

import json
import re

import pytest
from guests import COLLECTIVES, LARGE, ON, PAIR, SUITE, built, only_line, scenes_of
from jobs import assert_quiet, compile_roles
from support import carriers, run, succeed

SMALL = "$suite --gtest_filter=Transport.Wildcards*"  # 20,000 small messages to node0.
STREAMS = "$suite --light --gtest_filter=Transport.Random* --gtest_repeat=30"
VERBS = "INGOT_REPORT=1 INGOT_TRANSPORTS=verbs"
NOBODY = "setpriv --inh-caps=-all --bounding-set=-all"  # Root with no right to lock memory.
COUNTERS = "cat /sys/class/infiniband/*/ports/1/hw_counters/{sent_pkts,rcvd_pkts}"
# Under AddressSanitizer, and on one device, so that all completions come through one queue.
BURSTS = "INGOT_VERBS_DEVICES=rxe0 $mpiexec -n 4 $bursts"
RATIONED = f"{VERBS} INGOT_VERBS_CONNECTIONS=2"
CLASSED = "INGOT_VERBS_SERVICE_LEVEL=3 INGOT_VERBS_TRAFFIC_CLASS=104"
ORDERED = f"{VERBS} DOUBLE_IN_ORDER=all"
RANDOM = "INGOT_TRANSPORTS=verbs $mpiexec -n 3 $random --light --programs 2"
OUTLIVE = "INGOT_TRANSPORTS=verbs $mpiexec --with-ft ulfm -n 5 $roles OutliveRandomDeaths"
DEATHS = list(enumerate(["agreeing", "working"] * 2, 1))
PROFILE = f"{VERBS} ROUNDS=600 WORDS=2200 $mpiexec --profile $(mktemp -d) -n 2 $roles CallForLong"
# Saved over TCP, then over verbs twice: by the connection manager, and after that directly.
RESTARTS = """export STEPS=40; cd $(mktemp -d); touch go-0
    $mpiexec -n 2 $roles ChurnAlone; rm go-0 running-*
    INGOT_TRANSPORTS=tcp $mpiexec --checkpoint-dir saves -n 2 $roles ChurnAlone &
    until [ -e running-1 ]; do sleep 0.1; done
    for life in 1 2 3; do
        until $ingot status $! >/dev/null 2>&1; do sleep 0.1; done
        $ingot checkpoint $! >/dev/null && kill $!; wait; [ $life != 3 ] || touch go-0
        INGOT_REPORT=1 INGOT_TRANSPORTS=verbs $ingot restart saves &
    done; wait $!"""
# It prints the folder, which has the same path on the host.
EMIGRATES = """cd $abroad
    STEPS=10 INGOT_TRANSPORTS=verbs $mpiexec --checkpoint-dir saves -n 2 $roles ChurnAlone vector &
    until [ -e holding-0 ]; do sleep 0.1; done
    kill $!; wait; tar -c . | gzip -1 | base64"""
APART = f"{VERBS} $mpiexec --with-ft ulfm --rsh $rsh -H"

BOOTS = {
    "local": (
        ["--rails", "2"],
        {
            "probe": "$ingot probe --json",
            "three_ranks": f"{VERBS} $mpiexec -n 3 {SUITE}",
            "uncached": f"{VERBS} INGOT_VERBS_CACHE=0 $mpiexec -n 2 {SUITE}",
            "chosen": f"{VERBS} INGOT_VERBS_DEVICES=rxe1 $mpiexec -n 2 {LARGE}",
            "misspelt": "INGOT_VERBS_DEVICES=rex1 $mpiexec -n 2 $hello",
            "stranger": f"{VERBS} $mpiexec -n 2 $tests/knock-on-cm $actor",
            "quiet_peer": f"{RATIONED} INGOT_VERBS_DEVICES=rxe0 $mpiexec -n 25 $scaling peer",
            "rationed": f"{RATIONED} $mpiexec -n 5 {COLLECTIVES}",
            "rationed_bursts": f"{RATIONED} INGOT_VERBS_CONNECT=direct {BURSTS}",
            "rationed_random": "INGOT_VERBS_CONNECTIONS=2 INGOT_TRANSPORTS=verbs $mpiexec -n 4 "
            "$random --light --programs 2 --seed 6300",
            "scatter": f"{RATIONED} timeout 100 $mpiexec -n 6 $troubles scatter",
            "ringless": f"{VERBS} INGOT_VERBS_RINGS=0 $mpiexec -n 3 {SUITE}",
            "promoted": f"{VERBS} INGOT_VERBS_RINGS=1 {BURSTS} steady",
            "bursts": f"{VERBS} {BURSTS}",
            "bursts_by_send": f"{VERBS} INGOT_VERBS_ANNOUNCE=send {BURSTS}",
            "ordered_cm": f"{ORDERED} INGOT_VERBS_CONNECT=cm {BURSTS}",
            "ordered_direct": f"{ORDERED} INGOT_VERBS_CONNECT=direct {BURSTS}",
            "broken_promise": "INGOT_TRANSPORTS=verbs,tcp DOUBLE_IN_ORDER=loopback "
            "INGOT_VERBS_DEVICES=rxe0 $mpiexec -n 2 $bursts",
            "no_srq": f"{VERBS} DOUBLE_NO_SRQ=1 {BURSTS}",
            "no_srq_direct": f"{VERBS} DOUBLE_NO_SRQ=1 {CLASSED} INGOT_VERBS_CONNECT=direct "
            f"{BURSTS}",
            "redial": f"{VERBS} DOUBLE_BREAK=70 {CLASSED} {BURSTS}",
            "partition": "INGOT_VERBS_PKEY=0x8001 $ingot probe",
            "interface": "INGOT_VERBS_INTERFACES=10.77.1.0/24 $ingot probe --json",
            "random": f"{RANDOM} --seed 6000",
            "random_polled": f"INGOT_VERBS_ANNOUNCE=poll {RANDOM} --seed 6100",
            "random_threads": f"INGOT_VERBS_CONNECT=direct {RANDOM} --seed 6200 --threads",
            **{
                f"deaths_{seed}": f"SEED={seed} WITHIN_MS=2000 {OUTLIVE} {work}"
                for seed, work in DEATHS
            },
            "spawn": f"{VERBS} $mpiexec -n 2 $roles SpawnTwoGenerations",
            "replaced": f"{VERBS} $mpiexec --with-ft ulfm -n 4 $roles ReplaceTheDead",
            "restarts": RESTARTS,
            "emigrates": EMIGRATES,
            "registering": f"INGOT_VERBS_CACHE=0 {PROFILE}",
            "registered": PROFILE,
            "tight": f"ulimit -l 4096; {VERBS} {NOBODY} $mpiexec -n 2 {SUITE}",
            "no_memory": f"ulimit -l 64; {NOBODY} $mpiexec -n 3 $hello",
            "one_down": "ip link set rail1 down; $mpiexec -n 3 $hello",
            "all_down": "ip link set rail0 down; $mpiexec -n 3 $hello",
            "hushed": "INGOT_WARN=none $mpiexec -n 2 $hello",
            "demanded": f"{VERBS} $mpiexec -n 2 $hello",
        },
    ),
    "roce": (
        ["--nodes", "2", "--rails", "2"],
        {
            "cm": f"{VERBS} INGOT_VERBS_CONNECT=cm {PAIR} {SUITE}",
            "direct": f"{VERBS} INGOT_VERBS_CONNECT=direct {PAIR} {SUITE}",
            "poll": f"{VERBS} INGOT_VERBS_ANNOUNCE=poll {PAIR} {SUITE}",
            "send": f"{VERBS} INGOT_VERBS_ANNOUNCE=send {PAIR} {SUITE}",
            "striped": f"echo $({COUNTERS}); {VERBS} {PAIR} {LARGE} >/dev/null; echo $({COUNTERS})",
            "packets": f"echo $({COUNTERS}); {VERBS} {PAIR} {SMALL} >/dev/null; echo $({COUNTERS})",
            "unaided": f"{VERBS} INGOT_PROGRESS=0 timeout 60 {PAIR} $troubles unaided",
            "bench": "$ingot bench --json --rsh $rsh -H node0,node1",
            "check": "INGOT_TCP_INTERFACES=^downlink $ingot bench --check --json --rsh $rsh "
            "-H node0,node1,node2",
            "default": f"INGOT_REPORT=1 {ON} node0:2,node1:2 {COLLECTIVES}",
            "mixed": f"INGOT_REPORT=1 {ON} node0:2,node1:1,node2:1 {COLLECTIVES}",
            "cluster": "INGOT_TCP_INTERFACES=^downlink $ingot probe --rsh $rsh "
            "--host node0,node1,node2 --require verbs",
            "spawn": f"{VERBS} {PAIR} $roles SpawnTwoGenerations",
            "deaths": f"SEED=1 WITHIN_MS=2000 {APART} node0:2,node1:2 "
            "$roles OutliveRandomDeaths working",
            "lost_host": f"{APART} node1:2,node0:2 $roles ReplaceTheDead host",
            "no_ip": "$rsh node1 ip -4 addr flush rail1; ip -4 addr flush rail1; "
            f"{VERBS} INGOT_VERBS_DEVICES=rxe1 {PAIR} {LARGE}",
            "ordered_no_ip": f"{ORDERED} INGOT_VERBS_DEVICES=rxe1 {PAIR} $bursts",
        },
    ),
    "iwarp": (
        ["--nodes", "2", "--rails", "2", "--fabric", "siw"],
        {
            "probe": "$ingot probe --json",
            "suite": f"{VERBS} {PAIR} {SUITE}",
            # Reads among sends, which this device completes out of order.
            "streams": f"{VERBS} {PAIR} {STREAMS}",
            "rationed": f"{RATIONED} {ON} node0:2,node1:2 {COLLECTIVES}",
            "four_ranks": f"{VERBS} {ON} node0:2,node1:2 {COLLECTIVES}",
            "bursts": f"{ORDERED} INGOT_VERBS_DEVICES=siw0 {ON} node0:1,node1:2 $bursts",
        },
    ),
}


@pytest.fixture(scope="module")
def abroad(tmp_path_factory):
    return tmp_path_factory.mktemp("abroad")


@pytest.fixture(scope="module")
def scene(ingot, tmp_path_factory, abroad):
    return scenes_of(
        ingot,
        BOOTS,
        tmp_path_factory,
        abroad=abroad,
        bursts=built("//tests/verbs:bursts", tmp_path_factory, "--config=asan"),
        roles=compile_roles(ingot.mpicc, "-static"),
        random=built("//tests/random:random_programs", tmp_path_factory),
    )


@pytest.mark.parametrize(
    ("boot", "facts"),
    [
        ("local", {"fabric": "RoCE v2", "gid": "1", "announce": "immediate"}),
        ("iwarp", {"fabric": "iWARP", "announce": "send"}),
    ],
)
def test_probe_describes_each_device(scene, boot, facts):
    verbs = json.loads(scene(boot, "probe").stdout)["components"][1]
    assert verbs["usable"]
    assert [device["address"] for device in verbs["devices"]] == ["10.77.0.1", "10.77.1.1"]
    assert facts.items() <= verbs["devices"][0].items()


@pytest.mark.parametrize(
    ("boot", "title"),
    [("local", "three_ranks"), ("local", "uncached"), ("iwarp", "suite"), ("iwarp", "four_ranks")]
    + [("iwarp", "streams"), ("iwarp", "rationed"), ("local", "rationed"), ("local", "ringless")]
    + [("roce", title) for title in ("cm", "direct", "poll", "send")],
)
def test_the_suite_passes_on_both_rails(scene, boot, title):
    device = "siw" if boot == "iwarp" else "rxe"
    assert carriers(scene(boot, title)) == {f"verbs/{device}0", f"verbs/{device}1"}


@pytest.mark.parametrize("title", ["random", "random_polled", "random_threads", "rationed_random"])
def test_random_programs_pass_in_silence(scene, title):
    done = scene("local", title)
    assert (done.returncode, done.stderr) == (0, "")


def writes(done):
    """How many plain writes the ranks posted, and how many with immediate data."""
    assert done.returncode == 0 and "0 wrong" in done.stdout.splitlines(), done.stderr
    counts = re.findall(r"^writes: (\d+) plain, (\d+) immediate", done.stdout, re.M)
    return [sum(map(int, column)) for column in zip(*counts, strict=True)]


@pytest.mark.parametrize(
    ("boot", "title"),
    [
        ("local", "bursts"),
        ("local", "bursts_by_send"),
        ("local", "rationed_bursts"),
        ("local", "no_srq"),
        ("local", "no_srq_direct"),
        ("iwarp", "bursts"),
    ],
)
def test_bursts_to_a_rank_that_computes_are_clean_under_asan(scene, boot, title):
    done = scene(boot, title)
    assert carriers(done) == {"verbs/siw0" if boot == "iwarp" else "verbs/rxe0"}
    assert "0 wrong" in done.stdout.splitlines()
    assert all(line.endswith(" bytes") for line in done.stderr.splitlines()), done.stderr


@pytest.mark.parametrize(
    ("boot", "title"),
    [("local", "ordered_cm"), ("local", "ordered_direct"), ("roce", "ordered_no_ip")],
)
def test_rings_are_polled_where_a_connected_pair_promises_order(scene, boot, title):
    plain, immediate = writes(scene(boot, title))
    assert plain > 0 and immediate == 0


def test_records_are_announced_where_it_does_not(scene):
    plain, immediate = writes(scene("local", "bursts"))
    assert plain == 0 and immediate > 0


def test_a_connection_that_lacks_its_ports_promise_is_not_polled(scene):
    done = scene("local", "broken_promise")
    assert writes(done) == [0, 0]
    assert re.search(r"carries on over tcp.*INGOT_VERBS_ANNOUNCE=immediate", done.stderr)


def rules(done):
    """For each rank: receives lost, buffers with relaxed ordering, service level and class."""
    found = re.findall(
        r"^rules: (\d+) lost, (\d+) relaxed, level (\d+), class (\d+)", done.stdout, re.M
    )
    assert len(found) == 4 and "0 wrong" in done.stdout.splitlines(), done.stderr
    return [tuple(map(int, each)) for each in found]


def test_the_only_rail_is_dialled_again_and_no_receive_is_lost(scene):
    done = scene("local", "redial")
    assert carriers(done) == {"verbs/rxe0"} and "has connected again" in done.stderr
    assert [each[0] for each in rules(done)] == [0] * 4


def test_buffers_have_relaxed_ordering_and_connections_the_chosen_class(scene):
    direct = rules(scene("local", "no_srq_direct"))
    assert all(relaxed > 0 and path == [3, 104] for _, relaxed, *path in direct)
    assert [each[3] for each in rules(scene("local", "redial"))] == [104] * 4


def test_settings_choose_the_partition_and_the_address(scene):
    assert "port rxe0 is not in the partition 0x8001" in scene("local", "partition").stdout
    devices = json.loads(scene("local", "interface").stdout)["components"][1]["devices"]
    assert [device["usable"] for device in devices] == [False, True]


def test_the_check_covers_each_rail_and_names_a_host_that_lacks_it(scene):
    done = scene("roce", "check")
    report = json.loads(done.stdout)
    pairs = {each["name"]: len(each["pairs"]) for each in report["transports"]}
    assert pairs == {"tcp": 3, "verbs/rxe0": 1, "verbs/rxe1": 1} and done.returncode == 1
    findings = [each for each in report["findings"] if "slow" not in each]
    assert findings == [f"verbs/rxe{rail}: not usable on node2" for rail in (0, 1)]


def packets(done):
    """How many node0 sent on each rail, and then how many it received."""
    assert done.returncode == 0, done.stderr
    before, after = (line.split() for line in done.stdout.splitlines())
    return [int(new) - int(old) for old, new in zip(before, after, strict=True)]


def test_device_counters_show_both_rails_carrying_a_large_message(scene):
    assert min(packets(scene("roce", "striped"))[:2]) > 4096 / 5  # 16 MiB is 4,096 packets.


def test_a_small_message_is_one_request(scene):
    received = sum(packets(scene("roce", "packets"))[2:])
    print("packets per message:", received / 20000)
    assert 1 <= received / 20000 < 1.2  # The rest acknowledge credits.


def test_bench_compares_the_transports_between_nodes(scene):
    transports = json.loads(scene("roce", "bench").stdout)["transports"]
    assert [(each["name"], each["failed"]) for each in transports] == [
        ("verbs", False),
        ("tcp", False),
    ]


def test_a_setting_chooses_the_device(scene):
    assert carriers(scene("local", "chosen")) == {"verbs/rxe1"}
    assert "did you mean rxe1?" in only_line(scene("local", "misspelt"))


def test_a_port_with_no_ip_address_connects_directly(scene):
    assert carriers(scene("roce", "no_ip")) == {"verbs/rxe1"}


def test_each_pair_takes_its_best_transport(scene):
    assert {name.split("/")[0] for name in carriers(scene("roce", "default"))} == {"shm", "verbs"}
    assert {name.split("/")[0] for name in carriers(scene("roce", "mixed"))} == {
        "shm",
        "verbs",
        "tcp",
    }


def test_the_cluster_probe_folds_like_nodes(scene):
    done = scene("roce", "cluster")
    assert re.findall(r"^\d nodes?: .*", done.stdout, re.M) == [
        "2 nodes: node0, node1",
        "1 node: node2",
    ]
    assert done.returncode == 1 and "node2: verbs is required" in done.stderr


def test_a_stranger_is_refused(scene):
    done = scene("local", "stranger")
    assert carriers(done) and "sum 1" in done.stdout
    assert "RDMA_CM_EVENT_REJECTED" in done.stdout


def test_a_quiet_peer_costs_under_2_kib(scene):
    kibibytes = float(scene("local", "quiet_peer").stdout.split()[1])
    print("KiB per quiet peer:", kibibytes)
    assert kibibytes < 2


@pytest.mark.parametrize("boot", ["local", "iwarp"])
def test_links_close_and_open_in_silence(scene, boot):
    assert "warning" not in scene(boot, "rationed").stderr


def test_ranks_that_compute_let_go_of_their_connections(scene):
    done = scene("local", "scatter")
    assert carriers(done) and "warning" not in done.stderr


def test_a_busy_peer_gets_a_ring(scene):
    _, immediate = writes(scene("local", "promoted"))
    assert immediate > 0


def test_a_tight_locked_memory_limit_warns_once_and_works(scene):
    done = scene("local", "tight")
    assert carriers(done)
    assert re.search(r"warning: node0: .*limit is 4 MiB.*ulimit -l", only_line(done))


@pytest.mark.parametrize(
    ("title", "pattern"),
    [
        ("no_memory", r"limit is 64 KiB\. Fix: .*ulimit -l.*Using shm, tcp instead"),
        ("one_down", r"port rxe1 is down\. Fix: .*Using shm, verbs, tcp"),
        ("all_down", r"port rxe0 is down\. Fix: .*Using shm, tcp instead"),
    ],
)
def test_broken_hardware_warns_once_per_job(scene, title, pattern):
    done = scene("local", title)
    assert done.returncode == 0
    assert re.fullmatch(f"ingot: warning: node0: verbs: .*{pattern}", only_line(done))


def test_the_warning_can_be_silenced_but_a_demand_cannot(scene):
    assert scene("local", "hushed").stderr == ""
    demanded = scene("local", "demanded")
    assert demanded.returncode == 1 and "is down" in only_line(demanded)


def test_puts_and_gets_need_no_help_from_their_target(scene):
    assert carriers(scene("roce", "unaided")) & {"verbs/rxe0", "verbs/rxe1"}


@pytest.mark.parametrize(
    ("boot", "title"), [*(("local", f"deaths_{seed}") for seed, _ in DEATHS), ("roce", "deaths")]
)
def test_survivors_of_random_deaths_agree(scene, boot, title):
    done = scene(boot, title)
    first, second = done.stdout.split()
    assert (done.returncode, first) == (0, second), done.stderr


@pytest.mark.parametrize(("boot", "loss"), [("local", "replaced"), ("roce", "lost_host")])
def test_spawned_jobs_talk_to_their_parents(scene, boot, loss):
    assert carriers(scene(boot, "spawn")) & {"verbs/rxe0", "verbs/rxe1"}
    done = scene(boot, loss)
    assert (done.returncode, done.stdout) == (0, "whole\n" * 4), done.stderr


def test_a_saved_job_goes_on_over_verbs(scene):
    done = scene("local", "restarts")
    calm, restarted = done.stdout.split()
    assert calm == restarted and done.stderr.count("it is saved") == 3, done.stderr
    assert carriers(done) & {"verbs/rxe0", "verbs/rxe1"}


def test_a_job_saved_in_a_guest_goes_on_with_this_kernel_and_processor(
    scene, ingot, abroad, tmp_path
):
    done = scene("local", "emigrates")
    assert "it is saved" in done.stderr
    succeed("sh", "-c", "base64 -d | tar -xz", input=done.stdout, cwd=abroad)
    (abroad / "go-0").touch(), (tmp_path / "go-0").touch()
    job = [ingot.mpiexec, "-n", 2, compile_roles(ingot.mpicc, "-static"), "ChurnAlone"]
    calm = succeed(*job, env={"STEPS": "10"}, cwd=tmp_path).stdout
    assert_quiet(run(ingot.ingot, "restart", abroad / "saves"), calm)
    assert (abroad / "states").read_bytes() == (tmp_path / "states").read_bytes()


def test_the_profile_finds_buffers_that_are_registered_again_and_again(scene):
    assert "registered buffers with the adapter" in scene("local", "registering").stderr
    assert "registered" not in scene("local", "registered").stderr
