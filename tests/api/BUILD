load("@ingot_rules//:defs.bzl", "shell_test")
load("//platform/bazel:cc.bzl", "library", "test_binary")

library(
    name = "tests",
    testonly = True,
    srcs = glob(["*_test.cc"]) + [
        "checks.cc",
        "checks.h",
        "collective_forms.h",
        "coverage.cc",
    ],
    # Each line runs twice, so optimising it would only slow the build.
    copts = ["-O0"],
    deps = [
        "//platform",
        "//tests/mpi:support",
    ],
    alwayslink = True,
)

# Tests the result and an error of every MPI function.
test_binary(
    name = "suite",
    deps = [":tests"],
)

[shell_test(
    name = "calls_%d_test" % ranks,
    srcs = ["calls_test.sh"],
    args = [
        "$(rootpath //:ingot)",
        "$(rootpath :suite)",
        str(ranks),
    ] + names,
    data = [
        ":suite",
        "//:ingot",
        "//core/api:names",
    ],
    tags = tags,
) for ranks, names, tags in [
    (1, [], []),
    # This run also fails if a function of the table lacks a test: see coverage.cc.
    (
        3,
        ["$(rootpath //core/api:names)"],
        [],
    ),
    (
        4,
        [],
        ["sanitize"],
    ),
]]

test_binary(
    name = "lifetime_program",
    srcs = ["lifetime/lifetime.cc"],
    deps = ["//:mpi"],
)

shell_test(
    name = "lifetime_test",
    srcs = ["lifetime/lifetime_test.sh"],
    args = [
        "$(rootpath //:ingot)",
        "$(rootpath :lifetime_program)",
    ],
    data = [
        ":lifetime_program",
        "//:ingot",
    ],
)
