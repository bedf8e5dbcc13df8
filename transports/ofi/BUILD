load("//platform/bazel:cc.bzl", "library")

library(
    name = "ofi",
    srcs = [
        "bulk.cc",
        "endpoint.cc",
        "ofi.cc",
        "probe.cc",
    ] + select({
        "//platform/bazel:with_shared_libfabric": ["loaded_library.cc"],
        "//conditions:default": ["linked_library.cc"],
    }),
    hdrs = glob(["*.h"]),
    linkopts = select({
        "//platform/bazel:with_shared_libfabric": ["-ldl"],
        "//conditions:default": ["-l:libatomic.a"],
    }),
    tags = ["manual"],  # Built only through //transports, if it is selected.
    visibility = ["//transports:__pkg__"],
    deps = ["//transports/rdma"] + select({
        "//platform/bazel:with_shared_libfabric": ["@ingot_libfabric_headers//:library"],
        "//conditions:default": [
            "//transports/rdma:rdma_core",
            "@ingot_libfabric//:library",
        ],
    }),
    alwayslink = True,
)
