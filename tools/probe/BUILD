load("//platform/bazel:cc.bzl", "library")

library(
    name = "probe",
    srcs = [
        "cluster.cc",
        "cluster.h",
        "probe.cc",
        "suggest.cc",
        "suggest.h",
    ],
    hdrs = ["probe.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        "//core/bootstrap",
        "//core/diagnostics:probe_report",
        "//core/runtime",
        "//tools/run",
    ],
)
