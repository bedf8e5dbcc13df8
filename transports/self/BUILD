load("//platform/bazel:cc.bzl", "library")

library(
    name = "self",
    hdrs = ["self.h"],
    visibility = [
        "//tests/faults:__pkg__",
        "//transports:__pkg__",
    ],
    deps = [
        "//core/ring",
        "//transports:transport",
    ],
)
