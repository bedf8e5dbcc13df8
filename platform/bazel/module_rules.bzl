"""@ingot_rules//:defs.bzl for MODULE.bazel: what Bazel 9 no longer has built in."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_cc//cc/toolchains:cc_toolchain_config_info.bzl", "CcToolchainConfigInfo")
load("@rules_shell//shell:sh_binary.bzl", "sh_binary")
load("@rules_shell//shell:sh_test.bzl", "sh_test")

cc = struct(
    Info = CcInfo,
    ToolchainConfigInfo = CcToolchainConfigInfo,
    common = cc_common,
    find_toolchain = find_cc_toolchain,
)

shell_binary = sh_binary

shell_test = sh_test
