load("@ingot_rules//:defs.bzl", "shell_binary")
load("@rules_cc//cc:defs.bzl", "cc_library")
load("//platform/bazel:cc.bzl", "static_binary")
load("//platform/bazel:sealed_archive.bzl", "sealed_archive")
load("//platform/bazel:variants.bzl", "if_fortran", "variant_package")

package(default_visibility = ["//visibility:public"])

package_group(
    name = "internal",
    packages = ["//..."],
)

# The tools meet the library only here, so that they compile alike for any --transports.
static_binary(
    name = "ingot",
    # It is copied to every node, and the names that are local to a file take half a megabyte.
    linkopts = ["-Wl,-x"],
    deps = [
        "//core/mpi",
        "//tools:main",
    ],
)

sealed_archive(
    name = "archive",
    out = "libingot.a",
    library = "//core/abi:sealed",
    visibility = [":internal"],
)

cc_library(
    name = "mpi",
    srcs = ["libingot.a"],
    linkopts = ["-pthread"],
    linkstatic = True,
    deps = ["//core/api"],
)

_INSTALLED = [
    ":ingot",
    ":libingot.a",
    "//core/abi:libmpi_abi.so.1",
    "//tools:ingot.pc",
    "//core/api:headers",
    "//core/bindings/mpich",
    "//core/bindings/openmpi",
    "docs/licences.md",
] + if_fortran([
    "//core/bindings/fortran:installed",
    "//tools:ingot-fort.pc",
])

filegroup(
    name = "installed",
    srcs = _INSTALLED,
    visibility = ["//visibility:private"],
)

shell_binary(
    name = "install",
    srcs = ["//tools:install"],
    args = [
        "$(rootpaths :installed)",
        "--built",
    ],
    data = [":installed"],
)

[variant_package(
    name = name,
    srcs = [":installed"],
    format = format,
    tags = ["manual"],
) for name, format in [
    ("tarball", "tar.gz"),
    ("deb", "deb"),
    ("rpm", "rpm"),
]]
