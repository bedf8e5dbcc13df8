load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "rma",
    deps = [
        "//core/collective",
        "//core/window",
    ],
)
