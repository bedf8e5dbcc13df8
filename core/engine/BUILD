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

library(
    name = "engine",
    srcs = [
        "eager.cc",
        "engine.cc",
        "library_lock.cc",
        "network.cc",
        "outbox.cc",
        "progress.cc",
        "rendezvous.cc",
        "windows.cc",
    ] + if_cuda([
        "device_paths.cc",
        "relay.cc",
        "relay.h",
    ]),
    hdrs = [
        "activity.h",
        "engine.h",
        "library_lock.h",
        "network.h",
        "peer.h",
    ],
    defines = select({
        "//platform/bazel:single_threaded": ["INGOT_SINGLE_THREADED"],
        "//conditions:default": [],
    }),
    deps = [
        ":matcher",
        ":probe_report",
        "//accel",
        "//core/bootstrap",
        "//transports",
    ],
)

unit_test(
    name = "matcher_test",
    tags = ["sanitize"],
    deps = [":matcher"],
)
