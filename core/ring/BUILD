load("//platform/bazel:cc.bzl", "library", "unit_test")

library(
    name = "ring",
    hdrs = [
        "poll_set.h",
        "ring.h",
    ],
    visibility = [
        "//tests/fuzz:__pkg__",
        "//transports:__subpackages__",
    ],
)

unit_test(
    name = "ring_test",
    tags = ["sanitize"],
    deps = [":ring"],
)
