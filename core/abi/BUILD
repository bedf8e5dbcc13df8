load("//platform/bazel:cc.bzl", "ABSEIL", "library")
load("//platform/bazel:sealed_archive.bzl", "sealed_archive", "sealed_library")
load("//platform/bazel:variants.bzl", "if_fortran")

package(default_visibility = ["//:internal"])

exports_files(["exports.txt"])

# The C++ library comes along, hidden, so neither a program nor an interpreter needs a recent one.
library(
    name = "older_glibc",
    srcs = ["older_glibc.cc"],
    linkopts = ["-l:libstdc++.a"],
    alwayslink = True,
)

library(
    name = "relocatable",
    srcs = ["relocatable.cc"],
    linkopts = ["-Wl,--wrap=stdout,--wrap=stderr,--wrap=program_invocation_name"],
    deps = [ABSEIL],
    alwayslink = True,
)

# What libingot.a holds. A sanitizer must see the program's own C and C++ libraries.
library(
    name = "sealed",
    deps = ["//core/mpi"] + if_fortran(["//core/bindings/fortran"]) + select({
        "//platform/bazel:with_sanitizer": [],
        "//conditions:default": [
            ":older_glibc",
            ":relocatable",
        ],
    }),
)

library(
    name = "unwinder",
    srcs = ["unwinder.cc"],
    linkopts = ["-lgcc_eh"],
    alwayslink = True,
)

library(
    name = "shared_only",
    deps = [
        ":sealed",
        ":unwinder",
    ],
)

sealed_archive(
    name = "archive",
    out = "libingot_abi.a",
    library = ":shared_only",
)

sealed_library(
    name = "libmpi_abi.so.1",
    archive = "libingot_abi.a",
    sonames = ["libmpi_abi.so.1"],
)
