load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "if_cuda")

library(
    name = "results",
    srcs = ["results.cc"],
    hdrs = ["results.h"],
    deps = ["//core/base"],
)

library(
    name = "bench",
    srcs = [
        "bench.cc",
        "device.h",
        "duet.cc",
        "duet.h",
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
