load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "spawn",
    deps = ["//core/collective"],
)
