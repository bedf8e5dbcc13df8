load("//platform/bazel:cc.bzl", "library")

library(
    name = "self",
    hdrs = ["self.h"],
    visibility = ["//transports:__pkg__"],
    deps = [
        "//core/ring",
        "//transports:transport",
    ],
)
