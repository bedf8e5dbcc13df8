load("//platform/bazel:cc.bzl", "ABSEIL", "library", "unit_test")

library(
    name = "linux",
    srcs = [
        "host.cc",
        "local_socket.cc",
        "memory.cc",
        "poller.cc",
    ],
    visibility = ["//platform:__pkg__"],
    deps = [
        ABSEIL,
        ":file_system",
        ":processors",
        "//platform:interface",
    ],
)

library(
    name = "file_system",
    srcs = ["file_system.cc"],
    visibility = ["//platform/posix:__pkg__"],
    deps = [
        ABSEIL,
        "//platform:interface",
    ],
)

library(
    name = "processors",
    srcs = ["processors.cc"],
    visibility = ["//platform/posix:__pkg__"],
    deps = [
        ABSEIL,
        "//platform:interface",
    ],
)

library(
    name = "unmap_monitor",
    srcs = ["unmap_monitor.cc"],
    hdrs = ["unmap_monitor.h"],
    visibility = ["//transports/verbs:__pkg__"],
    deps = [
        ABSEIL,
        "//platform:interface",
    ],
)

unit_test(
    name = "unmap_monitor_test",
    deps = [":unmap_monitor"],
)
