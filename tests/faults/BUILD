load("//platform/bazel:cc.bzl", "GOOGLETEST", "library", "unit_test")

# A worker's own sources, composed with other transports.
library(
    name = "cluster",
    testonly = True,
    srcs = ["//core/pt2pt:sources"],
    hdrs = [
        "cluster.h",
        "faulty.h",
        "world.h",
        "//core/pt2pt:headers",
        "//transports:selected.h",
    ],
    copts = ["-O1"],
    defines = ["INGOT_WITH_FAULTS"],
    deps = [
        GOOGLETEST,
        "//core/base:build_info",
        "//core/pt2pt",
        "//transports/self",
    ],
)

[unit_test(
    name = name,
    deps = [":cluster"],
) for name in [
    "seeds_test",
    "worker_test",
]]
