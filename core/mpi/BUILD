load("//platform/bazel:cc.bzl", "library")

library(
    name = "mpi",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//core/api",
        "//core/collective",
        "//core/engine",
        "//core/window",
    ],
    alwayslink = True,
)
