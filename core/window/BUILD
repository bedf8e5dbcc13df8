load("//platform/bazel:cc.bzl", "library")

library(
    name = "window",
    hdrs = ["window.h"],
    visibility = ["//core/mpi:__pkg__"],
    deps = ["//core/collective"],
)
