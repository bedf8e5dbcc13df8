load("//platform/bazel:cc.bzl", "library")
load(":imports.bzl", "cuda_imports")

_SOURCES = [
    "accelerator.cc",
    "context.cc",
    "context.h",
    "copier.cc",
    "reduce.cc",
    "sharing.cc",
]

cuda_imports(
    name = "stubs",
    callers = _SOURCES,
)

# Those that need the toolkit are "manual": they are built only through --cuda.
library(
    name = "imports",
    hdrs = ["imports.h"],
    linkopts = ["-ldl"],
    tags = ["manual"],
    visibility = [
        "//tests/cuda:__pkg__",
    ],
    deps = ["@ingot_cuda//:library"],
)

library(
    name = "ptx",
    srcs = ["ptx.cc"],
    hdrs = ["ptx.h"],
    visibility = ["//tests/cuda:__pkg__"],
    deps = ["//accel:device"],
)

library(
    name = "cuda",
    srcs = _SOURCES + [":stubs"],
    hdrs = ["accelerator.h"],
    tags = ["manual"],
    visibility = ["//accel:__pkg__"],
    deps = [
        ":imports",
        ":ptx",
        "//accel:device",
    ],
)

exports_files(["imports.cc.in"])
