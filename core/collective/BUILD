load("//platform/bazel:cc.bzl", "library", "unit_test")

package(default_visibility = [
    "//core/checkpoint:__pkg__",
    "//core/io:__pkg__",
    "//core/mpi:__subpackages__",
    "//core/window:__pkg__",
])

library(
    name = "collective",
    srcs = glob(
        ["**/*.cc"],
        exclude = [
            "**/*_test.cc",
            "immediate.cc",
        ],
    ),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//core/comm",
        "//core/pt2pt",
    ],
)

# The part that inlines the transports.
library(
    name = "linked",
    srcs = ["immediate.cc"],
    deps = [
        ":collective",
        "//core/pt2pt:linked",
    ],
    alwayslink = True,
)

unit_test(
    name = "tree_test",
    srcs = [
        "on_node/tree.h",
        "on_node/tree_test.cc",
    ],
)
