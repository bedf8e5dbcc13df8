load("//platform/bazel:cc.bzl", "library")

library(
    name = "shm",
    srcs = [
        "connect.cc",
        "shm.cc",
    ],
    hdrs = [
        "segment.h",
        "shm.h",
    ],
    visibility = ["//transports:__pkg__"],
    deps = [
        "//core/ring",
        "//transports:transport",
    ],
)
