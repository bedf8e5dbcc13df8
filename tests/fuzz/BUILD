load("//platform/bazel:cc.bzl", "unit_test")

unit_test(
    name = "parsers_test",
    srcs = [
        "mutator.h",
        "parsers_test.cc",
    ],
    tags = ["sanitize"],
    deps = [
        "//core/bootstrap:pmi_wire",
        "//core/ring",
        "//tools/run:plan",
        "//tools/run:pmi_server",
        "//transports/tcp",
        "//transports/verbs:address",
    ],
)

unit_test(
    name = "records_test",
    srcs = [
        "mutator.h",
        "records_test.cc",
    ],
    tags = ["sanitize"],
    deps = ["//core/pt2pt:linked"],
)
