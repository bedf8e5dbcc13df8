load("//platform/bazel:cc.bzl", "ABSEIL", "library")

# POSIX has no call for binding or for finding the executable, so those come from the system.
library(
    name = "posix",
    srcs = [
        "local_socket.cc",
        "memory.cc",
        "poller.cc",
    ] + select({
        "//platform/bazel:for_solaris": ["solaris.cc"],
        "//conditions:default": [],
    }),
    linkopts = select({
        "//platform/bazel:for_solaris": [
            "-lsocket",
            "-lnsl",
        ],
        "//conditions:default": [],
    }),
    visibility = ["//platform:__pkg__"],
    deps = [
        ABSEIL,
        "//platform:interface",
    ] + select({
        "//platform/bazel:for_solaris": [],
        "//conditions:default": ["//platform/linux:processors"],
    }),
)
