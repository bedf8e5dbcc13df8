load("@rules_cc//cc:defs.bzl", "cc_library")
load("//platform/bazel:cc.bzl", "static_binary")
load("//platform/bazel:sealed_archive.bzl", "sealed_archive")
load("//platform/bazel:variants.bzl", "variant_package")

package(default_visibility = ["//visibility:public"])

package_group(
    name = "internal",
    packages = ["//..."],
)

# The tools meet the library only here, so that they compile alike for any --transports.
static_binary(
    name = "ingot",
    deps = [
        "//core/mpi",
        "//tools:main",
    ],
)

sealed_archive(
    name = "archive",
    out = "libingot.a",
    library = "//core/mpi",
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
    "docs/licences.md",
]

sh_binary(
    name = "install",
    srcs = ["//tools:install"],
    args = ["$(rootpaths %s)" % file for file in _INSTALLED],
    data = _INSTALLED,
)

[variant_package(
    name = name,
    srcs = _INSTALLED,
    format = format,
    tags = ["manual"],
) for name, format in [
    ("tarball", "tar.gz"),
    ("deb", "deb"),
    ("rpm", "rpm"),
]]
