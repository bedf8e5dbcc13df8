load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "collective",
    deps = [
        "//core/collective",
    ],
)
