load("//platform/bazel:cc.bzl", "library")

library(
    name = "cc",
    srcs = [
        "cc.cc",
        "modules.cc",
        "modules.h",
    ],
    hdrs = ["cc.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        "//core/base:build_info",
        "//tools/run",
    ],
)
