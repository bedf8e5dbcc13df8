load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "verbs_providers")

verbs_providers(name = "providers")

library(
    name = "address",
    srcs = ["address.cc"],
    hdrs = ["address.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = ["//core/base"],
)

library(
    name = "verbs",
    srcs = [
        "bulk.cc",
        "cm_connector.cc",
        "device_registrations.cc",
        "direct_connector.cc",
        "lane.cc",
        "links.cc",
        "no_resolver.cc",
        "probe.cc",
        "rail.cc",
        "registration_cache.cc",
        "verbs.cc",
    ],
    hdrs = glob(
        ["*.h"],
        exclude = ["address.h"],
    ),
    linkopts = ["-Wl,--wrap=" + name for name in [
        "freeaddrinfo",
        "getaddrinfo",
        "getprotobyname",
        "getprotobynumber",
    ]],
    tags = ["manual"],  # Built only through //transports, if it is selected.
    visibility = ["//transports:__pkg__"],
    deps = [
        ":address",
        ":providers",
        "//core/base:build_info",
        "//core/ring",
        "//platform/linux:unmap_monitor",
        "//transports:transport",
        "@ingot_verbs//:library",
    ],
    alwayslink = True,
)

unit_test(
    name = "address_test",
    deps = [":address"],
)
