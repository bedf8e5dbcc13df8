load("//platform/bazel:cc.bzl", "library")

package(default_visibility = [
    "//core:__subpackages__",
    "//tools:__subpackages__",
])

# The headers, which do not depend on the transports.
library(
    name = "runtime",
    hdrs = glob(["*.h"]),
    deps = [
        "//core/bootstrap",
        "//core/comm",
        "//core/diagnostics",
        "//core/pt2pt",
    ],
)

library(
    name = "linked",
    srcs = glob(["*.cc"]),
    deps = [
        ":runtime",
        "//core/diagnostics:backtrace",
        "//core/diagnostics:probe_report",
        "//core/diagnostics/profile",
        "//core/diagnostics/profile:observer",
        "//core/pt2pt:linked",
    ],
    alwayslink = True,
)
