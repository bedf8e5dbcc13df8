load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:variants.bzl", "verbs_providers")

package(default_visibility = ["//transports:__subpackages__"])

# What verbs and uDAPL have in common.
library(
    name = "rdma",
    hdrs = glob(["*.h"]),
    deps = [
        "//core/ring",
        "//transports:transport",
    ],
)

verbs_providers(name = "providers")

# rdma-core, made fit for a static binary.
library(
    name = "rdma_core",
    srcs = ["no_resolver.cc"],
    linkopts = ["-Wl,--wrap=" + name for name in [
        "freeaddrinfo",
        "getaddrinfo",
        "getnameinfo",
        "getprotobyname",
        "getprotobynumber",
    ]],
    tags = ["manual"],
    deps = [
        ":providers",
        "//platform",
        "@ingot_verbs//:library",
    ],
    alwayslink = True,
)
