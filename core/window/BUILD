load("//platform/bazel:cc.bzl", "library")

library(
    name = "window",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//core/io:__pkg__",
        "//core/mpi:__subpackages__",
    ],
    deps = ["//core/collective"],
)
