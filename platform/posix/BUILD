load("//platform/bazel:cc.bzl", "ABSEIL", "library")

# POSIX has no call for binding, finding the executable or naming a file system, so those come from
# the system.
library(
    name = "posix",
    srcs = [
        "local_socket.cc",
        "memory.cc",
        "poller.cc",
    ] + select({
        "//platform/bazel:for_solaris": [
            "solaris.cc",
            "solaris_file_system.cc",
        ],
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
        "//conditions:default": [
            "//platform/linux:file_system",
            "//platform/linux:processors",
        ],
    }),
)
