load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "topology",
    deps = [
        "//core/collective",
        "//core/mpi/collective",
    ],
)
