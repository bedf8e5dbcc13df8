load("//platform/bazel:cc.bzl", "library")
load("//platform/bazel:variants.bzl", "variant_source")
load(":generate.bzl", "from_table")

package(default_visibility = ["//:internal"])

exports_files([
    "functions.txt",
    "generate.py",
    "mpi.h.in",
    "table.py",
])

from_table(
    name = "mpi_header",
    srcs = ["mpi.h.in"],
    out = "mpi.h",
    arguments = "header $(location mpi.h.in)",
)

# One a line, the large-count twins included.
from_table(
    name = "names",
    out = "names.txt",
    arguments = "names",
)

variant_source(
    name = "ingot_header",
    out = "ingot.h",
    template = "ingot.h.in",
)

filegroup(
    name = "headers",
    srcs = [
        "ingot.h",
        "mpi.h",
        "mpi-ext.h",
    ],
)

library(
    name = "api",
    hdrs = [":headers"],
    includes = ["."],
)
