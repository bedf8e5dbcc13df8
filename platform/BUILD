load("//platform/bazel:cc.bzl", "ABSEIL", "library")

# What Ingot needs from the operating system. The headers here are portable; each system's
# folder implements them.
library(
    name = "platform",
    visibility = ["//:internal"],
    deps = [
        ":interface",
        "//platform/linux",
    ],
)

library(
    name = "interface",
    srcs = [
        "handles.cc",
        "network.cc",
    ],
    hdrs = glob(["*.h"]),
    visibility = ["//platform:__subpackages__"],
    deps = [ABSEIL],
)
