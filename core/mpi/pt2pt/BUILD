load("//core/mpi:chapter.bzl", "chapter")
load("//platform/bazel:cc.bzl", "library")

# For the chapters that need none of this one's other dependencies.
library(
    name = "cleanup",
    hdrs = ["cleanup.h"],
    visibility = ["//core/mpi:__subpackages__"],
    deps = ["//core/base"],
)

chapter(
    name = "pt2pt",
    deps = [
        ":cleanup",
        "//core/collective",
        "//core/pt2pt:linked",
    ],
)
