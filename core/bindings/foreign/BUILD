load("//core/api:generate.bzl", "from_table")
load("//platform/bazel:cc.bzl", "library")

package(default_visibility = ["//core/bindings:__subpackages__"])

exports_files([
    "abis.txt",
    "constants.py",
    "exports.txt",
])

[from_table(
    name = name + "_source",
    out = out,
    arguments = name + " foreign",
    generator = "//core/bindings:wrappers.py",
) for name, out in [
    ("api", "api.h"),
    ("wrappers", "wrappers.inc"),
]]

library(
    name = "foreign",
    textual_hdrs = glob(["*.h"]) + [
        "api.h",
        "wrappers.inc",
    ],
    deps = ["//core/bindings"],
)
