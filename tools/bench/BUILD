load("//platform/bazel:cc.bzl", "library", "unit_test")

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
        "measure.cc",
        "measure.h",
    ],
    hdrs = ["bench.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":results",
        "//core/engine",
        "//core/mpi",
        "//tools/run",
    ],
)

unit_test(
    name = "results_test",
    deps = [":results"],
)
