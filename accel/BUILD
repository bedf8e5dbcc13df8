load("//platform/bazel:cc.bzl", "library")

library(
    name = "accel",
    hdrs = ["selected.h"],
    visibility = ["//core:__subpackages__"],
    deps = ["//accel/none"],
)
