load("//platform/bazel:cc.bzl", "library")

library(
    name = "backtrace",
    srcs = ["backtrace.cc"],
    hdrs = ["backtrace.h"],
    visibility = [
        "//core:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//core/base"],
)
