load("//platform/bazel:cc.bzl", "library", "unit_test")

library(
    name = "address",
    srcs = ["address.cc"],
    hdrs = ["address.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = ["//transports/rdma"],
)

library(
    name = "verbs",
    srcs = [
        "budget.cc",
        "buffer_pool.cc",
        "bulk.cc",
        "closing.cc",
        "cm_connector.cc",
        "connection.cc",
        "device_registrations.cc",
        "direct_connector.cc",
        "failover.cc",
        "links.cc",
        "probe.cc",
        "rail.cc",
        "registration_cache.cc",
        "ringless.cc",
        "verbs.cc",
    ],
    hdrs = glob(
        ["*.h"],
        exclude = ["address.h"],
    ),
    tags = ["manual"],  # Built only through //transports, if it is selected.
    visibility = [
        "//tests/verbs/simulation:__pkg__",
        "//transports:__pkg__",
    ],
    deps = [
        ":address",
        "//core/base:build_info",
        "//platform/linux:unmap_monitor",
        "//transports/rdma",
        "//transports/rdma:rdma_core",
    ],
    alwayslink = True,
)

unit_test(
    name = "address_test",
    deps = [":address"],
)
