load("//platform/bazel:cc.bzl", "library")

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
        "//core/mpi/ft",
        "//core/mpi/io",
        "//core/mpi/pt2pt",
        "//core/mpi/rma",
        "//core/mpi/spawn",
        "//core/mpi/tool",
        "//core/mpi/topology",
        "//core/runtime:linked",
    ],
)
