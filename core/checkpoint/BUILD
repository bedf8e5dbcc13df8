load("//platform/bazel:cc.bzl", "library", "unit_test")

library(
    name = "crc32c",
    srcs = ["crc32c.cc"],
    hdrs = ["crc32c.h"],
    visibility = [":__subpackages__"],
)

library(
    name = "transparent",
    srcs = ["transparent.cc"],
    visibility = ["//core/mpi:__subpackages__"],
    deps = [
        "//core/checkpoint/process",
        "//core/runtime",
    ],
    alwayslink = True,
)

library(
    name = "checkpoint",
    srcs = [
        "checkpoint.cc",
        "part.cc",
    ],
    hdrs = [
        "checkpoint.h",
        "part.h",
    ],
    visibility = ["//core/mpi:__subpackages__"],
    deps = [
        ":crc32c",
        "//core/collective",
    ],
)

unit_test(
    name = "crc32c_test",
    deps = [":crc32c"],
)
