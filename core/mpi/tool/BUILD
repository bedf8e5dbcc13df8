load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "tool",
    deps = ["//core/runtime"],
)
