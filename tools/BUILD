load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:variants.bzl", "variant_source")

package(default_visibility = [
    "//:__pkg__",
    "//tests:__subpackages__",
])

library(
    name = "main",
    srcs = ["main.cc"],
    deps = [
        "//tools/bench",
        "//tools/cc",
        "//tools/probe",
        "//tools/run",
    ],
)

variant_source(
    name = "pkg_config",
    out = "ingot.pc",
    template = "ingot.pc.in",
)

variant_source(
    name = "fortran_pkg_config",
    out = "ingot-fort.pc",
    template = "ingot-fort.pc.in",
)

exports_files([
    "install",
    "package",
])
