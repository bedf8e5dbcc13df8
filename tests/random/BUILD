load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//platform/bazel:cc.bzl", "library")
load(":random.bzl", "random_test")

library(
    name = "generator",
    testonly = True,
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = ["//:mpi"],
)

# It uses only mpi.h, so it can be built with any MPI 4.1 library.
cc_binary(
    name = "random_programs",
    testonly = True,
    visibility = ["//tests:__subpackages__"],
    deps = [":generator"],
)

[random_test(
    name = "%s_%d_test" % (transport, ranks),
    programs = 24 // (ranks + 1),
    ranks = ranks,
    seed = seed + 100 * ranks,
    settings = ["INGOT_TRANSPORTS=" + transport],
) for transport, seed in [
    ("shm", 1000),
    ("tcp", 2000),
] for ranks in range(1, 10)]

# Full rings, sleeping peers, no direct copy, and no memory for unexpected messages.
random_test(
    name = "shm_starved_test",
    programs = 6,
    ranks = 3,
    seed = 3000,
    settings = [
        "INGOT_SHM_DIRECT_COPY=0",
        "INGOT_SHM_RING_SIZE=4k",
        "INGOT_SLEEP_AFTER_US=0",
        "INGOT_UNEXPECTED_LIMIT=0",
    ],
)

[random_test(
    name = transport + "_threads_test",
    options = [
        "--threads",
        "--light",
    ],
    programs = 4,
    ranks = 3,
    seed = seed,
    settings = ["INGOT_TRANSPORTS=" + transport],
    tags = ["sanitize"],
) for transport, seed in [
    ("shm", 4000),
    ("tcp", 5000),
]]
