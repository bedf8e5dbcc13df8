load("//platform/bazel:cc.bzl", "library", "test_binary")

# The engine's own sources, composed with other transports.
library(
    name = "engine",
    testonly = True,
    srcs = ["//core/engine:sources"],
    hdrs = [
        "faulty.h",
        "world.h",
        "//core/engine:headers",
        "//transports:selected.h",
    ],
    copts = ["-O1"],
    defines = ["INGOT_WITH_FAULTS"],
    deps = [
        "//accel",
        "//core/bootstrap",
        "//core/engine:matcher",
        "//core/engine:probe_report",
        "//transports/self",
    ],
)

test_binary(
    name = "simulation",
    srcs = ["simulation.cc"],
    deps = [":engine"],
)

sh_test(
    name = "seeds_test",
    srcs = ["seeds.sh"],
    args = [
        "$(rootpath //:ingot)",
        "$(rootpath :simulation)",
    ],
    data = [
        ":simulation",
        "//:ingot",
    ],
    tags = ["exclusive"],
)
