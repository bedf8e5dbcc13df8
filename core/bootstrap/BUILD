load("//platform/bazel:cc.bzl", "library", "unit_test")

package(default_visibility = [
    "//core:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

library(
    name = "pmi_wire",
    srcs = ["pmi_wire.cc"],
    hdrs = [
        "pmi_wire.h",
        "requests.h",
    ],
    deps = ["//core/base"],
)

library(
    name = "launch_environment",
    srcs = ["launch_environment.cc"],
    hdrs = ["launch_environment.h"],
    deps = ["//core/base"],
)

library(
    name = "bootstrap",
    srcs = [
        "pmi_client.cc",
        "pmi_manager.cc",
        "pmi_manager.h",
        "process_manager.cc",
        "singleton.cc",
        "singleton.h",
    ] + select({
        "//platform/bazel:with_pmix": ["pmix_manager.cc"],
        "//conditions:default": ["no_pmix.cc"],
    }),
    hdrs = [
        "pmi_client.h",
        "pmix_manager.h",
        "process_manager.h",
    ],
    deps = [
        ":launch_environment",
        ":pmi_wire",
    ] + select({
        "//platform/bazel:with_pmix": ["@ingot_pmix//:library"],
        "//conditions:default": [],
    }),
)

unit_test(
    name = "pmi_wire_test",
    deps = [":pmi_wire"],
)
