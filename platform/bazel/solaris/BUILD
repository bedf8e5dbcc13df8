load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load(":toolchain.bzl", "named_tools")

package(default_visibility = ["//visibility:public"])

# Solaris and illumos.
constraint_value(
    name = "os",
    constraint_setting = "@platforms//os",
)

platform(
    name = "solaris",
    constraint_values = [
        ":os",
        "@platforms//cpu:x86_64",
    ],
)

# A placeholder, so that the platform can be analysed. To build, register a real cross-compiler.
named_tools(
    name = "tools",
    triple = "x86_64-pc-solaris2.11",
)

filegroup(name = "nothing")

cc_toolchain(
    name = "compiler",
    all_files = ":nothing",
    compiler_files = ":nothing",
    dwp_files = ":nothing",
    linker_files = ":nothing",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    toolchain_config = ":tools",
)

toolchain(
    name = "toolchain",
    target_compatible_with = [":os"],
    toolchain = ":compiler",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
