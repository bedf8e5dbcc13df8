load("//platform/bazel:cc.bzl", "ABSEIL", "library", "shared_library")
load("//platform/bazel:sealed_archive.bzl", "sealed_archive")

library(
    name = "relocatable",
    srcs = glob(["*.cc"]),
    linkopts = ["-Wl,--wrap=stdout,--wrap=stderr"],
    deps = [ABSEIL],
    alwayslink = True,
)

library(
    name = "abi",
    deps = [
        ":relocatable",
        "//core/mpi",
        "//core/mpi/spawn",
    ],
)

sealed_archive(
    name = "archive",
    out = "libingot_abi.a",
    library = ":abi",
)

# The C++ library is inside it and hidden, so any interpreter can load it.
shared_library(
    name = "libmpi_abi.so.1",
    additional_linker_inputs = [
        "exports.lds",
        "libingot_abi.a",
    ],
    linkopts = [
        "-Wl,--whole-archive,$(location libingot_abi.a),--no-whole-archive",
        "-Wl,-soname,libmpi_abi.so.1",
        "-Wl,--version-script=$(location exports.lds)",
        "-pthread",
        "-static-libgcc",
        "-l:libstdc++.a",
        "-Wl,--as-needed",
    ],
    visibility = ["//:__pkg__"],
)
