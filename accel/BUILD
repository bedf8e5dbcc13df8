load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:variants.bzl", "if_cuda")

library(
    name = "device",
    hdrs = ["device.h"],
    visibility = ["//accel:__subpackages__"],
    deps = ["//core/base"],
)

library(
    name = "accel",
    hdrs = ["selected.h"],
    defines = if_cuda(["INGOT_WITH_CUDA"]),
    visibility = [
        "//core:__subpackages__",
        "//tests/faults:__pkg__",
        "//tools/bench:__pkg__",
    ],
    deps = [":device"] + if_cuda(
        ["//accel/cuda"],
        otherwise = ["//accel/none"],
    ),
)
