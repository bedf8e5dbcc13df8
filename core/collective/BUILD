load("//platform/bazel:cc.bzl", "library")

library(
    name = "collective",
    srcs = [
        "collectives.cc",
        "construct.cc",
        "direct.cc",
        "exchange.cc",
        "partitioned.cc",
        "reduce.cc",
        "schedule.cc",
        "spread.cc",
    ],
    hdrs = glob(["*.h"]),
    visibility = [
        "//core/checkpoint:__pkg__",
        "//core/mpi:__subpackages__",
        "//core/window:__pkg__",
    ],
    deps = [
        "//core/comm",
        "//core/engine",
    ],
)
