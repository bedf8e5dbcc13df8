load("//platform/bazel:cc.bzl", "library")

# Every chapter but spawn, which only the shared library has.
library(
    name = "mpi",
    visibility = [
        "//:__pkg__",
        "//core/abi:__pkg__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//core/collective:linked",
        "//core/mpi/collective",
        "//core/mpi/comm",
        "//core/mpi/common:implementation",
        "//core/mpi/datatype",
        "//core/mpi/env",
        "//core/mpi/io",
        "//core/mpi/pt2pt",
        "//core/mpi/rma",
        "//core/mpi/tool",
        "//core/mpi/topology",
        "//core/runtime:linked",
    ],
)
