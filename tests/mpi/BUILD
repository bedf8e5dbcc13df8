load("//platform/bazel:cc.bzl", "GOOGLETEST", "library", "test_binary", "test_library")
load(":suite.bzl", "suite_test")

library(
    name = "support",
    testonly = True,
    srcs = ["main.cc"],
    hdrs = [
        "support.h",
        "temporary_file.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        GOOGLETEST,
        "//:mpi",
    ],
)

test_library(
    name = "tests",
    srcs = glob(["*_test.cc"]) + ["random_type.h"],
    deps = [":support"],
)

# The MPI test program. It uses only mpi.h and the installed archive, as a user's program does.
test_binary(
    name = "suite",
    deps = [":tests"],
)

# Verbs runs the same tests in guests: see //tests/system.
[suite_test(
    name = transport + "_test",
    only = "Transport*:*Threads.*",
    ranks = 3,
    settings = ["INGOT_TRANSPORTS=" + transport],
    tags = ["sanitize"],
    threads = True,
) for transport in [
    "shm",
    "tcp",
]]

suite_test(
    name = "shm_uncrowded_test",
    only = "Transport*",
    ranks = 2,
)

# Full rings, sleeping peers, no direct copy, and no memory for unexpected messages.
suite_test(
    name = "shm_starved_test",
    only = "Transport*",
    ranks = 2,
    settings = [
        "INGOT_SHM_DIRECT_COPY=0",
        "INGOT_SHM_RING_SIZE=4k",
        "INGOT_SLEEP_AFTER_US=0",
        "INGOT_UNEXPECTED_LIMIT=0",
    ],
    tags = ["sanitize"],
)

suite_test(
    name = "many_peers_test",
    only = "Transport.Everyone*",
    ranks = 24,
)

suite_test(
    name = "huge_test",
    only = "Huge.*",
    ranks = 2,
    tags = ["exclusive"],
)

[suite_test(
    name = "interface_%d_test" % ranks,
    only = "-Transport*:*Threads.*:Huge.*:Memory.*",
    ranks = ranks,
    tags = ["sanitize"] if ranks == 4 else [],
) for ranks in [
    1,
    2,
    3,
    4,
    5,
    6,
    7,
    8,
    9,
]]

# Two levels of meetings, with pairs in the first. Credits do not divide evenly among these ranks.
suite_test(
    name = "on_node_test",
    only = "OnNode.*",
    ranks = 35,
)

suite_test(
    name = "on_node_asleep_test",
    only = "OnNode.*",
    ranks = 5,
    settings = ["INGOT_SLEEP_AFTER_US=0"],
    tags = ["sanitize"],
)
