load("//platform/bazel:cc.bzl", "library")

library(
    name = "mpi",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//:__pkg__",
        "//core/abi:__pkg__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//core/api",
        "//core/collective",
        "//core/engine",
        "//core/io",
        "//core/window",
    ],
    alwayslink = True,
)
