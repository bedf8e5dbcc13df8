load("//platform/bazel:cc.bzl", "library")

library(
    name = "backtrace",
    srcs = ["backtrace.cc"],
    hdrs = ["backtrace.h"],
    visibility = [
        "//core:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//core/base"],
)

library(
    name = "diagnostics",
    srcs = [
        "deadlock.cc",
        "mismatch.cc",
    ],
    hdrs = [
        "deadlock.h",
        "mismatch.h",
        "observer.h",
    ],
    visibility = [
        ":__subpackages__",
        "//core/runtime:__pkg__",
    ],
    deps = [
        "//core/bootstrap",
        "//core/pt2pt",
    ],
)

library(
    name = "probe_report",
    srcs = ["probe_report.cc"],
    hdrs = ["probe_report.h"],
    visibility = [
        "//core:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//core/base",
        "//core/base:build_info",
    ],
)
