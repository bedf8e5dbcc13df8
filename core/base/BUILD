load("//platform/bazel:cc.bzl", "ABSEIL", "library", "unit_test")
load("//platform/bazel:variants.bzl", "variant_source")

package(default_visibility = ["//:internal"])

library(
    name = "base",
    srcs = [
        "failure.cc",
        "job.cc",
        "settings.cc",
        "text.cc",
    ],
    hdrs = glob(
        ["*.h"],
        exclude = [
            "build_info.h",
            "library_lock.h",
            "presence.h",
        ],
    ),
    deps = [
        ABSEIL,
        "//core/api",
        "//platform",
    ],
)

library(
    name = "library_lock",
    srcs = [
        "library_lock.cc",
        "presence.cc",
    ],
    hdrs = [
        "library_lock.h",
        "presence.h",
    ],
    defines = select({
        "//platform/bazel:single_threaded": ["INGOT_SINGLE_THREADED"],
        "//conditions:default": [],
    }),
    deps = [":base"],
)

variant_source(
    name = "build_info_source",
    out = "build_info.cc",
    template = "build_info.cc.in",
)

library(
    name = "build_info",
    srcs = ["build_info.cc"],
    hdrs = ["build_info.h"],
)

unit_test(
    name = "settings_test",
    deps = [":base"],
)

unit_test(
    name = "presence_test",
    deps = [":library_lock"],
)
