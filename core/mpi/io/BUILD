load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "io",
    deps = [
        "//core/collective",
        "//core/datatype",
        "//core/io",
        "//core/mpi/datatype",
    ],
)
