load("//platform/bazel:cc.bzl", "library")

package(default_visibility = [
    "//core/bindings:__subpackages__",
    "//core/mpi:__subpackages__",
])

# The headers alone, so that a chapter does not depend on all that raising an error needs.
library(
    name = "common",
    hdrs = glob(["*.h"]),
    deps = [
        "//core/base",
        "//core/base:library_lock",
        "//core/comm",
        "//core/datatype",
        "//core/runtime",
    ],
)

library(
    name = "implementation",
    srcs = glob(["*.cc"]),
    deps = [
        ":common",
        "//accel",
        "//core/base",
        "//core/io",
        "//core/runtime",
        "//core/window",
        "//platform",
    ],
    alwayslink = True,
)
