load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "datatype",
    deps = ["//core/datatype"],
)
