load("//core/mpi:chapter.bzl", "chapter")
load("//platform/bazel:variants.bzl", "if_checkpoint")

chapter(
    name = "env",
    srcs = glob(
        ["*.cc"],
        exclude = ["checkpoints.cc"],
    ) + if_checkpoint(["checkpoints.cc"]),
    deps = [
        "//core/collective",
        "//core/diagnostics:probe_report",
        "//core/mpi/comm",
        "//core/mpi/io",
        "//core/mpi/pt2pt:cleanup",
        "//core/mpi/rma",
        "//core/mpi/spawn",
        "//platform",
    ] + if_checkpoint([
        "//core/checkpoint",
        "//core/checkpoint:transparent",
    ]),
)
