load("//platform/bazel:cc.bzl", "library")

package(default_visibility = [":__subpackages__"])

exports_files(["wrappers.py"])

# They are templates over an ABI, which each library includes first.
library(
    name = "bindings",
    textual_hdrs = glob(["*.h"]),
    deps = ["//core/api"],
)
