"""Builds with other flags."""

import json
import re
from collections import defaultdict
from functools import cache

import pytest
from support import ROOT, bazel, run, succeed, unoptimised

pytestmark = pytest.mark.usefixtures("ingot")  # Built first, before the flags change.


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        (["--transports=shm,ib"], "'ib' is not valid; valid values: shm, tcp, verbs"),
        (["--transports="], "valid values: shm, tcp, verbs"),
        (["--threads=many"], "valid values: single, multiple"),
        (["--verbs_providers=mlx9"], "valid values: all, bnxt_re"),
        (["--verbs_providers=all,mlx5"], "'all' stands alone"),
        (["--transports=shm", "--verbs_providers=mlx5"], "needs verbs in --transports"),
    ],
)
def test_a_wrong_flag_fails_at_analysis(flags, text):
    done = bazel("build", "--nobuild", "//:ingot", *flags)
    assert done.returncode != 0
    assert text in done.stderr


def test_the_default_binary_is_static(ingot):
    assert "no dynamic section" in succeed("readelf", "-d", ingot.ingot).stdout
    assert ingot.ingot.stat().st_size < 8_000_000


def test_only_the_chosen_providers_are_linked():
    assert bazel("build", "//:ingot", "--verbs_providers=rxe,mlx5").returncode == 0
    symbols = succeed("nm", ROOT / "bazel-bin/ingot").stdout
    assert sorted(re.findall(r" verbs_provider_(\w+)$", symbols, re.M)) == ["mlx5", "rxe"]


def test_a_transport_left_out_needs_no_package_and_leaves_no_symbol(tmp_path):
    for module in succeed("pkg-config", "--list-package-names").stdout.split():
        if module.startswith(("absl", "gtest", "gmock", "hwloc", "libudev")):
            (tmp_path / f"{module}.pc").symlink_to(
                succeed("pkg-config", "--path", module).stdout.strip()
            )
    without_rdma_core = f"--repo_env=PKG_CONFIG_LIBDIR={tmp_path}"
    refused = bazel("build", "--nobuild", "//:ingot", "--pmix=false", without_rdma_core)
    assert "apt-get install pkg-config libibverbs-dev" in refused.stderr

    shared = ["platform", "core/base", "core/bootstrap", "core/comm", "transports", "tools/run"]
    flags = [
        "--transports=shm",
        "--threads=single",
        "--pmix=false",
        "--profiler=false",
        "--checkpoint=false",
    ]
    flags += [without_rdma_core, unoptimised(*shared)]
    built = bazel("build", "//:ingot", "//tools/examples:hello", *flags)
    assert built.returncode == 0, built.stderr
    binary = ROOT / "bazel-bin/ingot"
    assert not re.search(
        r"ibv_|rdma_|PMIx_|ingot::(verbs|tcp|profile|image|checkpoint)::",
        succeed("nm", "-C", binary).stdout,
    )
    report = json.loads(succeed(binary, "probe", "--json").stdout)
    assert report["build"]["threads"] == "single"
    assert [each["name"] for each in report["components"] if each["linked"]] == ["shm"]
    job = [binary, "run", "-n", "2", ROOT / "bazel-bin/tools/examples/hello"]
    assert succeed(*job).stdout.count("sum 1") == 2
    assert "offers only PMIx" in run(job[-1], env={"PMIX_RANK": "0"}).stderr
    assert "--profiler=false" in run(*job, env={"INGOT_PROFILE": str(tmp_path)}).stderr
    assert "not linked" in run(*job, env={"INGOT_TRANSPORTS": "tcp"}).stderr


def compilations(*flags):
    """By target, each compilation's options and inputs, which are what a cache knows it by."""
    query = 'mnemonic("CppCompile|Middleman", deps(//:install + //tests/mpi:suite))'
    done = bazel("aquery", query, *flags)
    assert done.returncode == 0, done.stderr
    actions = [
        dict(re.findall(r"^  (\w[\w ]*): \[?(.*?(?:\n    .*?)*)\]?$(?!\n    )", text, re.M))
        for text in done.stdout.split("\n\n")
    ]
    # A middleman stands for a target's headers, and for its dependencies' middlemen.
    middlemen = {a["Outputs"]: a["Inputs"] for a in actions if a.get("Mnemonic") == "Middleman"}

    @cache
    def files(inputs):
        paths = inputs.split(", ")
        return set().union(*(files(middlemen[p]) if p in middlemen else {p} for p in paths))

    found = defaultdict(dict)
    for action in actions:
        if action.get("Mnemonic") == "CppCompile":
            key = action["Command Line"], action["Environment"], files(action["Inputs"])
            found[action["Target"]][action["Outputs"]] = key
    return found


def test_changing_the_transports_recompiles_only_the_linked_targets():
    few, many = compilations("--transports=shm"), compilations("--transports=shm,tcp,verbs,udapl")
    assert {"//core/io:io", "//core/window:window", "//core/mpi/rma:rma"} <= few.keys()
    [(command, _, inputs)] = few["//core/io:io"].values()
    assert "-std=c++20" in command and "core/pt2pt/worker.h" in inputs
    assert {target for target in few if few[target] != many[target]} == {
        "//core/bindings/fortran:fortran",
        "//core/collective:linked",
        "//core/mpi/pt2pt:pt2pt",
        "//core/pt2pt:linked",
        "//core/runtime:linked",
    }


def test_changing_the_platform_layer_recompiles_nothing_else():
    linux, posix = compilations("--platform_layer=linux"), compilations("--platform_layer=posix")
    changed = {target for target in linux.keys() | posix.keys() if linux[target] != posix[target]}
    assert changed == {"//platform/linux:linux", "//platform/posix:posix"}
