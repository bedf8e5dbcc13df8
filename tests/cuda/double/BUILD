load("//platform/bazel:cc.bzl", "shared_library")

shared_library(
    name = "libcuda.so.1",
    testonly = True,
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    tags = ["manual"],
    visibility = ["//tests/cuda:__pkg__"],
    deps = ["@ingot_cuda//:library"],
)
