"""Builds a package of the table of MPI functions."""

load("//core/api:generate.bzl", "from_table")
load("//platform/bazel:cc.bzl", "library")

def chapter(name, srcs = None, deps = []):
    """The package's sources and their generated exports, in one unit so that they inline."""
    from_table(name = "exports", out = "exports.cc", arguments = "exports " + name)
    library(
        name = name,
        srcs = (srcs or native.glob(["*.cc"])) + ["exports.cc"],
        hdrs = native.glob(["*.h"], allow_empty = True),
        visibility = ["//core/abi:__pkg__", "//core/bindings:__subpackages__", "//core/mpi:__subpackages__"],
        deps = deps + ["//core/api", "//core/base", "//core/base:library_lock", "//core/mpi/common"],
        alwayslink = True,
    )
