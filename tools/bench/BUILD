load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "if_cuda")

library(
    name = "results",
    srcs = [
        "check_report.cc",
        "results.cc",
    ],
    hdrs = [
        "check_report.h",
        "results.h",
    ],
    deps = ["//core/base"],
)

library(
    name = "bench",
    srcs = [
        "bench.cc",
        "check.cc",
        "check.h",
        "check_links.cc",
        "device.h",
        "duet.cc",
        "duet.h",
        "job.cc",
        "job.h",
        "measure.cc",
        "measure.h",
    ] + if_cuda(["device.cc"]),
    hdrs = ["bench.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":results",
        "//accel",
        "//core/runtime",
        "//tools/run",
    ],
)

unit_test(
    name = "results_test",
    deps = [":results"],
)
