load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:variants.bzl", "TRANSPORTS", "for_each_linked")

library(
    name = "transport",
    hdrs = [
        "interfaces.h",
        "transport.h",
    ],
    visibility = [
        "//core/pt2pt:__pkg__",
        "//tests:__subpackages__",
        "//transports:__subpackages__",
    ],
    deps = ["//core/base"],
)

library(
    name = "transports",
    hdrs = ["selected.h"],
    defines = for_each_linked({t: "INGOT_WITH_" + t.upper() for t in TRANSPORTS}),
    visibility = [
        "//core/pt2pt:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":transport",
        "//transports/self",
    ] + for_each_linked({t: "//transports/" + t for t in TRANSPORTS}),
)

exports_files(
    ["selected.h"],
    visibility = ["//tests/faults:__pkg__"],
)
