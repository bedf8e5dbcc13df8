load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:variants.bzl", "variant_source")

package(default_visibility = ["//:internal"])

variant_source(
    name = "ingot_header",
    out = "ingot.h",
    template = "ingot.h.in",
)

filegroup(
    name = "headers",
    srcs = [
        "ingot.h",
        "mpi.h",
    ],
)

library(
    name = "api",
    hdrs = [":headers"],
    includes = ["."],
)
