load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "ft",
    deps = ["//core/collective"],
)
