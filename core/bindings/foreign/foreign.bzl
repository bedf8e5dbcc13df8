"""Builds the libraries that stand in for another MPI's."""

load("//core/api:generate.bzl", "from_table")
load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:sealed_archive.bzl", "sealed_archive", "sealed_library")

def foreign_abi(name, soname, other_sonames):
    """One library has all of the ABI. Those with the other names are empty, and need the first."""
    from_table(
        name = "constants",
        srcs = [
            "//core/api:mpi.h.in",
            "//core/bindings:wrappers.py",
            "//core/bindings/foreign:abis.txt",
        ],
        out = "constants.h",
        arguments = name + " $(location //core/bindings/foreign:abis.txt)",
        generator = "//core/bindings/foreign:constants.py",
    )
    library(
        name = "wrappers",
        srcs = [name + ".cc"],
        textual_hdrs = ["constants.h"],
        # There are a thousand of them, and each is a few moves around a call.
        copts = ["-O1", "-Wno-unused-parameter"],
        deps = ["//core/abi:older_glibc", "//core/bindings/foreign"],
        linkopts = ["-lgcc_eh"],
        alwayslink = True,
    )
    sealed_archive(
        name = "archive",
        out = "lib%s.a" % name,
        exports = "//core/bindings/foreign:exports.txt",
        library = ":wrappers",
    )
    sealed_library(
        name = name,
        archive = "lib%s.a" % name,
        sonames = [soname] + other_sonames,
        visibility = ["//:__pkg__"],
    )
