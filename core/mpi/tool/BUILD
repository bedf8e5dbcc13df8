load("//core/mpi:chapter.bzl", "chapter")

chapter(
    name = "tool",
    deps = [
        "//core/base:build_info",
        "//core/runtime",
    ],
)
