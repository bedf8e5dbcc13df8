load("//platform/bazel:cc.bzl", "library", "unit_test")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

library(
    name = "plan",
    srcs = [
        "allocation.cc",
        "binding.cc",
        "hosts.cc",
        "mapping.cc",
        "mapping.h",
        "mca.cc",
        "mca.h",
        "option_files.cc",
        "option_files.h",
        "options.cc",
        "placement.cc",
    ],
    hdrs = [
        "allocation.h",
        "binding.h",
        "hosts.h",
        "options.h",
        "placement.h",
    ],
    deps = ["//core/base"],
)

library(
    name = "pmi_server",
    srcs = ["pmi_server.cc"],
    hdrs = [
        "deadlock.h",
        "pmi_server.h",
    ],
    deps = ["//core/bootstrap:pmi_wire"],
)

library(
    name = "run",
    srcs = [
        "agent.cc",
        "branches.cc",
        "branches.h",
        "channel.cc",
        "channel.h",
        "child.cc",
        "child.h",
        "ending.cc",
        "ending.h",
        "foreign.cc",
        "foreign.h",
        "launcher.cc",
        "orders.cc",
        "orders.h",
        "output.cc",
        "output.h",
        "pmi_listener.cc",
        "pmi_listener.h",
        "process.cc",
        "rank_files.cc",
        "rank_files.h",
        "remote.cc",
        "remote.h",
        "run.cc",
    ],
    hdrs = [
        "process.h",
        "run.h",
    ],
    deps = [
        ":plan",
        ":pmi_server",
        "//core/bootstrap:launch_environment",
        "//core/diagnostics:probe_report",
    ],
)

unit_test(
    name = "plan_test",
    deps = [":plan"],
)

unit_test(
    name = "pmi_server_test",
    deps = [":pmi_server"],
)
