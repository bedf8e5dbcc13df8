load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "if_cuda")

package(default_visibility = [
    "//core:__subpackages__",
    "//tests:__subpackages__",
])

library(
    name = "context_id",
    hdrs = ["context_id.h"],
)

# All that does not depend on the transports. The rest of a Worker is in :linked.
library(
    name = "pt2pt",
    srcs = [
        "doorbell.cc",
        "matcher.cc",
        "peer_table.cc",
    ],
    hdrs = glob(
        ["*.h"],
        exclude = [
            "context_id.h",
            "device_pipeline.h",
            "eager.h",
            "router.h",
        ],
    ),
    deps = [
        ":context_id",
        "//core/datatype",
        "//transports:transport",
    ],
)

filegroup(
    name = "sources",
    srcs = [
        "eager.cc",
        "failover.cc",
        "flow_control.cc",
        "foreigners.cc",
        "inspection.cc",
        "losses.cc",
        "outbox.cc",
        "progress.cc",
        "quiesce.cc",
        "rdma.cc",
        "rendezvous.cc",
        "router.cc",
        "waiter.cc",
        "worker.cc",
    ] + if_cuda([
        "device_pipeline.cc",
        "device_pipeline.h",
        "device_rendezvous.cc",
    ]),
)

filegroup(
    name = "headers",
    srcs = [
        "eager.h",
        "router.h",
    ],
)

library(
    name = "linked",
    srcs = [":sources"],
    hdrs = [":headers"],
    deps = [
        ":pt2pt",
        "//core/base:build_info",
        "//transports",
    ],
    alwayslink = True,
)

unit_test(
    name = "matcher_test",
    tags = ["sanitize"],
    deps = [":pt2pt"],
)
