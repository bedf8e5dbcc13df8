load("//platform/bazel:ingot.bzl", "ingot_binary")

package(default_visibility = ["//tests:__subpackages__"])

ingot_binary(
    name = "hello",
    srcs = ["hello.c"],
)

exports_files(["hello.c"])
