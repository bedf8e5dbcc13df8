"""@ingot_rules//:defs.bzl for WORKSPACE, where all of it is built in."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain")

cc = struct(
    Info = CcInfo,
    ToolchainConfigInfo = CcToolchainConfigInfo,
    common = cc_common,
    find_toolchain = find_cpp_toolchain,
)

def shell_binary(**kwargs):
    native.sh_binary(**kwargs)

def shell_test(**kwargs):
    native.sh_test(**kwargs)
