load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:variants.bzl", "if_checkpoint")

library(
    name = "mpi",
    srcs = glob(
        ["*.cc"],
        exclude = ["checkpoints.cc"],
    ) + if_checkpoint(["checkpoints.cc"]),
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
    ] + if_checkpoint(["//core/checkpoint"]),
    alwayslink = True,
)
