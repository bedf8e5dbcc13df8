load("//platform/bazel:cc.bzl", "GOOGLETEST", "library")

package(
    default_testonly = True,
    default_visibility = ["//:internal"],
)

library(
    name = "main",
    srcs = ["main.cc"],
    deps = [GOOGLETEST],
)
