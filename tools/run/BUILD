load("//platform/bazel:cc.bzl", "library", "unit_test")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

library(
    name = "plan",
    srcs = [
        "hosts.cc",
        "options.cc",
        "placement.cc",
    ],
    hdrs = [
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
        "channel.cc",
        "channel.h",
        "child.cc",
        "child.h",
        "ending.cc",
        "ending.h",
        "launcher.cc",
        "orders.cc",
        "orders.h",
        "output.cc",
        "output.h",
        "pmi_listener.cc",
        "pmi_listener.h",
        "process.cc",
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
