load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "if_solaris")

library(
    name = "dat_conf",
    srcs = ["dat_conf.cc"],
    hdrs = ["dat_conf.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = ["//core/base"],
)

library(
    name = "udapl",
    srcs = [
        "adapter.cc",
        "connect.cc",
        "connection.cc",
        "failover.cc",
        "probe.cc",
        "udapl.cc",
    ] + if_solaris(
        ["system_provider.cc"],
        otherwise = ["linked_provider.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["dat_conf.h"],
    ),
    defines = if_solaris(["INGOT_DAT_1_2"]),
    linkopts = if_solaris(
        ["-ldat"],
        otherwise = ["-Wl,--wrap=dat_" + name for name in [
            "os_dbg_init",
            "os_dbg_print",
            "sr_fini",
            "sr_init",
            "sr_list",
            "sr_provider_close",
            "sr_provider_open",
            "sr_size",
        ]],
    ),
    tags = ["manual"],  # Built only through //transports, if it is selected.
    visibility = ["//transports:__pkg__"],
    deps = [
        ":dat_conf",
        "//transports/rdma",
    ] + if_solaris(
        [],
        otherwise = [
            "@ingot_udapl//:library",
            "//transports/rdma:rdma_core",
        ],
    ),
    alwayslink = True,
)

unit_test(
    name = "dat_conf_test",
    deps = [":dat_conf"],
)
