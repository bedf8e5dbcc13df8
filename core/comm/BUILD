load("//platform/bazel:cc.bzl", "library")

library(
    name = "comm",
    srcs = [
        "group.cc",
        "topology.cc",
    ],
    hdrs = glob(["*.h"]),
    visibility = ["//core:__subpackages__"],
    deps = [
        "//core/base",
        "//core/pt2pt:context_id",
    ],
)
