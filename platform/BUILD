load("//platform/bazel:cc.bzl", "ABSEIL", "library", "link_only")

# What Ingot needs from the operating system. The headers here are portable; each system's
# folder implements them.
library(
    name = "platform",
    visibility = ["//:internal"],
    deps = [
        ":implementation",
        ":interface",
        ":topology",
    ],
)

library(
    name = "topology",
    srcs = ["topology.cc"],
    deps = [
        ":interface",
        "@ingot_hwloc//:library",
    ],
)

# hwloc, PMIx and libfabric depend on this.
library(
    name = "absent",
    srcs = ["absent.cc"],
    visibility = ["//visibility:public"],
)

link_only(
    name = "implementation",
    library = select({
        "//platform/bazel:with_posix_layer": "//platform/posix",
        "//conditions:default": "//platform/linux",
    }),
)

library(
    name = "interface",
    srcs = [
        "adapters.cc",
        "descriptor_passing.cc",
        "handles.cc",
        "host.cc",
        "limits.cc",
        "network.cc",
        "pci.cc",
    ],
    hdrs = glob(["*.h"]),
    visibility = ["//platform:__subpackages__"],
    deps = [ABSEIL],
)
