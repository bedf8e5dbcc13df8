load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "if_cuda")

library(
    name = "datatype",
    srcs = [
        "arrays.cc",
        "buffer.cc",
        "datatype.cc",
        "external32.cc",
        "kernels.cc",
        "layout.cc",
        "op.cc",
        "predefined.cc",
        "scratch_pool.cc",
        "wire.cc",
    ] + if_cuda(["on_device.cc"]),
    hdrs = glob(["*.h"]),
    # GCC 12 vectorises the reduction loops only with this cost model.
    copts = ["-ftree-vectorize"],
    visibility = [
        "//core:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//accel",
        "//core/base",
        "//core/base:library_lock",
    ],
)

unit_test(
    name = "datatype_test",
    deps = [":datatype"],
)
