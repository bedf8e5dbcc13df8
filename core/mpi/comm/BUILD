load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "comm",
    deps = [
        "//core/collective",
        "//core/comm",
        "//core/mpi/collective",
        "//core/mpi/pt2pt:cleanup",
        "//core/mpi/rma",
    ],
)
