load("//platform/bazel:cc.bzl", "library")

library(
    name = "none",
    hdrs = ["none.h"],
    visibility = ["//accel:__pkg__"],
    deps = ["//core/base"],
)
