load("//platform/bazel:cc.bzl", "library")

library(
    name = "io",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//core/mpi:__subpackages__"],
    deps = ["//core/window"],
)
