load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:variants.bzl", "if_solaris")

library(
    name = "image_format",
    srcs = ["image_format.cc"],
    hdrs = ["image_format.h"],
    visibility = ["//tools/run:__pkg__"],
    deps = [
        "//core/base",
        "//core/checkpoint:crc32c",
    ],
)

library(
    name = "process",
    srcs = glob(
        ["*.cc"],
        exclude = ["image_format.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["image_format.h"],
    ),
    copts = if_solaris(["-DINGOT_SAVES_PROCESSES=0"]),
    visibility = ["//core/checkpoint:__pkg__"],
    deps = [":image_format"],
)
