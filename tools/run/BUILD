load("//platform/bazel:cc.bzl", "library", "unit_test")
load("//platform/bazel:variants.bzl", "if_checkpoint")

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
        "arbiter.h",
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
        "commands.cc",
        "control.cc",
        "control.h",
        "ending.cc",
        "ending.h",
        "foreign.cc",
        "foreign.h",
        "inquiry.cc",
        "inquiry.h",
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
        "saves.h",
        "spawn.cc",
        "spawn.h",
        "universe.cc",
        "universe.h",
        "world.cc",
        "world.h",
    ] + if_checkpoint(
        [
            "saved_job.cc",
            "saved_job.h",
            "saves.cc",
        ],
        ["no_saves.cc"],
    ),
    hdrs = [
        "process.h",
        "run.h",
    ],
    deps = [
        ":plan",
        ":pmi_server",
        "//core/bootstrap:launch_environment",
        "//core/diagnostics:probe_report",
        "//core/diagnostics/profile",
    ] + if_checkpoint(["//core/checkpoint/process:image_format"]),
)

unit_test(
    name = "plan_test",
    deps = [":plan"],
)

unit_test(
    name = "pmi_server_test",
    deps = [":pmi_server"],
)

unit_test(
    name = "arbiter_test",
    deps = [":pmi_server"],
)
