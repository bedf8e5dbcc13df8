load("//platform/bazel:cc.bzl", "library", "unit_test")

package(default_visibility = [
    "//tests:__subpackages__",
    "//transports:__pkg__",
])

library(
    name = "tcp",
    srcs = [
        "address.cc",
        "connector.cc",
        "stream.cc",
        "tcp.cc",
    ],
    hdrs = [
        "address.h",
        "connector.h",
        "stream.h",
        "tcp.h",
    ],
    deps = ["//transports:transport"],
)

unit_test(
    name = "address_test",
    deps = [":tcp"],
)
