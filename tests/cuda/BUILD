load("//accel/cuda:imports.bzl", "cuda_imports")
load("//platform/bazel:cc.bzl", "ONLY_LIBC", "test_binary", "unit_test")

_SOURCES = [
    "beginning_test.cc",
    "collective_test.cc",
    "driver_test.cc",
    "memory.cc",
    "memory.h",
    "transfer_test.cc",
    "window_test.cc",
]

cuda_imports(
    name = "stubs",
    callers = _SOURCES,
)

# Built with --cuda. It runs on whichever driver it finds: see //tests/system for the double.
test_binary(
    name = "suite",
    srcs = _SOURCES + [":stubs"],
    linkopts = ONLY_LIBC,
    tags = ["manual"],
    deps = [
        "//accel/cuda:imports",
        "//tests/mpi:support",
    ],
)

unit_test(
    name = "ptx_test",
    deps = ["//accel/cuda:ptx"],
)

# One file to copy to a machine with a GPU.
genrule(
    name = "self_extracting",
    testonly = True,
    srcs = [
        "check.sh",
        ":suite",
        "//:ingot",
    ],
    outs = ["check"],
    cmd = """
        cat $(location check.sh) >$@
        tar -czh --transform 's|.*/||' $(location :suite) $(location //:ingot) >>$@
    """,
    executable = True,
    tags = ["manual"],
)
