load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "if_profiler")

package(default_visibility = [
    "//core/runtime:__pkg__",
    "//tests:__subpackages__",
    "//tools/run:__pkg__",
])

# What is made of the ranks' parts.
library(
    name = "profile",
    srcs = if_profiler(
        [
            "findings.cc",
            "folder.cc",
            "json.cc",
            "part.cc",
            "report.cc",
            "summary.cc",
            "trace.cc",
        ],
        ["no_folder.cc"],
    ),
    hdrs = [
        "folder.h",
        "part.h",
        "summary.h",
    ],
    copts = ["-Os"],
    deps = ["//core/base"],
)

library(
    name = "observer",
    srcs = if_profiler(
        [
            "call_sites.cc",
            "call_sites.h",
            "recorder.cc",
            "symbols.cc",
            "symbols.h",
        ],
        ["no_recorder.cc"],
    ),
    deps = [
        ":profile",
        "//core/diagnostics",
    ],
)

unit_test(
    name = "summary_test",
    deps = [":profile"],
)
