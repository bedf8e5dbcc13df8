"""The --cuda build: with no driver, with the toolkit's stub, and on the test double."""

import json
import re
from pathlib import Path

import pytest
from guests import scenes_of
from support import bazel, carriers, need, run, succeed

HAS_DRIVER = "libcuda.so.1" in run("ldconfig", "-p").stdout
no_driver = pytest.mark.skipif(HAS_DRIVER, reason="needs a machine with no NVIDIA driver")


def on_double(cuda, **settings):
    return {"LD_LIBRARY_PATH": str(cuda.double), **settings}


def probe(cuda, env):
    report = json.loads(succeed(cuda.ingot, "probe", "--json", env=env).stdout)
    assert report["build"]["cuda"]
    return next(each for each in report["components"] if each["name"] == "cuda")


def test_a_missing_toolkit_is_explained(ingot):
    done = bazel("build", "--nobuild", "--cuda", "--repo_env=CUDA_HOME=/nowhere", "//:ingot")
    assert re.search(r"not under /nowhere; .*cuda-cudart-dev.*CUDA_HOME", done.stderr)


def test_a_build_without_cuda_has_none_of_it(ingot):
    symbols = succeed("nm", "-C", ingot.prefix / "lib/libingot.a").stdout
    assert not re.search(r"\bcu[A-Z]|ingot::accel::(?!NoAcc)|OnDevice|Relay", symbols)
    assert succeed(ingot.actor, "cuda").stdout == "cuda 0\n"


def test_it_needs_only_glibc(cuda):
    for program in (cuda.ingot, cuda.hello, cuda.device_suite):
        needed = re.findall(r"NEEDED.*\[(.*?)\.so", succeed("readelf", "-d", program).stdout)
        assert "libc" in needed
        assert {name for name in needed if not name.startswith("ld-linux")} <= {"libc", "libm"}


def test_a_save_is_refused_for_the_sake_of_device_memory(cuda, tmp_path):
    done = succeed(cuda.mpiexec, "--checkpoint-dir", tmp_path, "-n", 2, cuda.hello)
    assert "device memory cannot be saved" in done.stderr and "sum 1" in done.stdout


def test_static_linking_is_refused_with_the_reason(cuda):
    done = run(cuda.mpicc, "-static", "app.c")
    assert done.returncode == 2 and "exists only as a shared library" in done.stderr


@no_driver
def test_no_driver_is_silent_unless_wanted(cuda):
    assert succeed(cuda.mpiexec, "-n", "2", cuda.hello).stderr == ""
    assert "no NVIDIA driver" in probe(cuda, {})["reason"]
    assert succeed(cuda.actor, "cuda").stdout == "cuda 0\n"
    warned = succeed(cuda.mpiexec, "-n", "2", cuda.hello, env={"INGOT_WARN": "all"})
    assert warned.stderr.count("cuda: there is no NVIDIA driver") == 1


@no_driver
def test_the_stub_library_is_named(cuda, tmp_path):
    stub = next(Path(cuda.toolkit).glob("**/stubs/libcuda.so"), None)
    need(stub, "this toolkit has no stub library")
    (tmp_path / "libcuda.so.1").symlink_to(stub)
    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert "stub library" in probe(cuda, env)["reason"]
    assert succeed(cuda.mpiexec, "-n", "2", cuda.hello, env=env).stderr == ""


@pytest.mark.parametrize(
    ("error", "reason", "warnings"),
    [("100", "no CUDA device", 0), ("803", "driver mismatch", 1), ("802", "not ready", 1)],
)
def test_only_a_broken_driver_warns(cuda, error, reason, warnings):
    env = on_double(cuda, CUDA_DOUBLE_INIT_ERROR=error)
    assert reason in probe(cuda, env)["reason"]
    said = succeed(cuda.mpiexec, "-n", "3", cuda.hello, env=env).stderr
    assert said.count(reason) == len(said.splitlines()) == warnings
    assert (
        succeed(cuda.mpiexec, "-n", "3", cuda.hello, env={**env, "INGOT_WARN": "none"}).stderr == ""
    )
    assert succeed(cuda.actor, "cuda", env=env).stdout == "cuda 0\n"


def test_a_setting_turns_it_off(cuda):
    for setting in "01":
        done = succeed(cuda.actor, "cuda", env=on_double(cuda, INGOT_CUDA=setting))
        assert done.stdout == f"cuda {setting}\n"


def test_the_probe_lists_each_gpu(cuda):
    first, second = probe(cuda, on_double(cuda))["devices"]
    facts = {"model": "Test double", "memory": "16384 MiB", "driver": "12.4", "peer_access": "gpu1"}
    assert facts.items() <= first.items()
    assert second["gpudirect"].startswith("dma-buf")


@pytest.mark.parametrize(
    ("ranks", "settings", "ipc"),
    [
        (2, {}, True),
        (3, {"TEST_DEVICE_FIRST": "1", "INGOT_TRANSPORTS": "tcp", "INGOT_CUDA_IPC": "0"}, False),
        (2, {"CUDA_DOUBLE_REFUSE": "cuIpcOpenMemHandle,cuModuleLoadData"}, False),
        (
            2,
            {"INGOT_SHM_RING_SIZE": "4k", "INGOT_EAGER_LIMIT": "0", "INGOT_SLEEP_AFTER_US": "0"},
            True,
        ),
    ],
    ids=["default", "tcp", "fallbacks", "starved"],
)
def test_the_suite_passes_on_the_double(cuda, ranks, settings, ipc):
    env = on_double(cuda, INGOT_REPORT="1", **settings)
    # A rank's copies to itself count as IPC, and only the full suite makes them.
    options = (
        ["--threads"] if ipc else ["--light", "--gtest_filter=-*TwoDevices*:*Scattered*Agree*"]
    )
    done = run(cuda.mpiexec, "-n", ranks, cuda.device_suite, *options, env=env, timeout=600)
    assert "cuda/pipeline" in carriers(done)
    assert ("cuda/ipc" in carriers(done)) == ipc


def test_scattered_types_need_no_kernel(cuda):
    env = on_double(cuda, CUDA_DOUBLE_REFUSE="cuModuleLoadData")
    options = ["--light", "--gtest_filter=*Scattered*Agree*"]
    assert (
        "PASSED  ] 1 test"
        in succeed(cuda.mpiexec, "-n", 2, cuda.device_suite, *options, env=env).stdout
    )


def test_a_failure_names_the_driver_call(cuda):
    options = ["--gtest_also_run_disabled_tests", "--gtest_filter=*Fatal*"]
    done = run(cuda.mpiexec, "-n", "2", cuda.device_suite, *options, env=on_double(cuda))
    assert re.fullmatch(
        r"ingot: rank \d on .*: MPI_Allreduce: "
        r".*cuMemcpyAsync failed: CUDA_ERROR_ECC_UNCORRECTABLE .*\n",
        done.stderr,
    )


def test_bench_measures_beside_a_plain_copy(cuda, ingot):
    report = json.loads(
        succeed(cuda.ingot, "bench", "--memory", "cuda", "--json", env=on_double(cuda)).stdout
    )
    assert 4 << 20 in [each["bytes"] for each in report["sizes"]]
    assert all(min(each.values()) > 0 for each in report["sizes"])
    assert "build with --cuda" in run(ingot.ingot, "bench", "--memory=cuda").stderr


def test_one_file_runs_every_check_and_says_what_failed(cuda, tmp_path):
    def check(**settings):
        env = on_double(cuda, TMPDIR=str(tmp_path), **settings)
        return run(cuda.check, "--gtest_filter=*Freed*", env=env)

    done = check()
    assert done.returncode == 0 and done.stdout.endswith("== all passed\n"), done
    assert done.stdout.count("PASSED  ] 1 test") >= 2 and "4 MiB" in done.stdout
    done = check(CUDA_DOUBLE_REFUSE="cuMemcpyAsync")
    assert done.returncode == 1 and "== failed: two ranks, three ranks" in done.stdout
    done = check(CUDA_DOUBLE_INIT_ERROR="100")
    assert done.returncode == 1 and "no CUDA device" in done.stdout + done.stderr
    assert list(tmp_path.iterdir()) == []


OVER_VERBS = (
    "LD_LIBRARY_PATH=$double INGOT_REPORT=1 INGOT_TRANSPORTS=verbs INGOT_CUDA_IPC=0 "
    "$mpiexec -n 2 $device_suite --light "
    "'--gtest_filter=*Freed*:*ManyAtOnce*:*Truncation*:*Modes*:Adapter.*:Driver.*:Repeated.*'"
)
PEER_MEMORY = "mount -t tmpfs none /sys/module; mkdir /sys/module/nvidia_peermem"
BOOTS = {
    "cuda": (
        ["--rails", "2"],
        {
            "no_dma_buf": OVER_VERBS,
            "no_peer_memory": f"{PEER_MEMORY}; {OVER_VERBS}",
            "gpudirect": f"CUDA_DOUBLE_GPUDIRECT=1 {OVER_VERBS}",
        },
    )
}


def test_verbs_goes_direct_only_where_registration_works(cuda, tmp_path_factory):
    scene = scenes_of(cuda, BOOTS, tmp_path_factory)
    for title in ("no_dma_buf", "no_peer_memory"):
        assert carriers(scene("cuda", title)) == {"verbs/rxe0", "verbs/rxe1", "cuda/pipeline"}
    assert "cuda/gpudirect" in carriers(scene("cuda", "gpudirect"))
