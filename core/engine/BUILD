load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "if_cuda")

package(default_visibility = [
    "//core:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

library(
    name = "matcher",
    srcs = ["matcher.cc"],
    hdrs = [
        "matcher.h",
        "records.h",
        "request.h",
    ],
    deps = [
        "//core/datatype",
        "//transports:transport",
    ],
)

library(
    name = "probe_report",
    srcs = ["probe_report.cc"],
    hdrs = ["probe_report.h"],
    deps = [
        "//core/base",
        "//core/base:build_info",
    ],
)

filegroup(
    name = "sources",
    srcs = [
        "eager.cc",
        "engine.cc",
        "losses.cc",
        "network.cc",
        "outbox.cc",
        "progress.cc",
        "rendezvous.cc",
        "watch.cc",
        "windows.cc",
    ] + if_cuda([
        "device_paths.cc",
        "relay.cc",
        "relay.h",
    ]),
)

filegroup(
    name = "headers",
    srcs = [
        "activity.h",
        "engine.h",
        "network.h",
        "peer.h",
        "signature.h",
    ],
)

library(
    name = "engine",
    srcs = [":sources"],
    hdrs = [":headers"],
    deps = [
        ":matcher",
        ":probe_report",
        "//accel",
        "//core/bootstrap",
        "//core/diagnostics:backtrace",
        "//transports",
    ],
)

unit_test(
    name = "matcher_test",
    tags = ["sanitize"],
    deps = [":matcher"],
)
