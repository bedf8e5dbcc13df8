"""A C++ toolchain that only names its tools, as /usr/bin/TRIPLE-TOOL."""

load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "feature", "tool_path")
load("@ingot_rules//:defs.bzl", "cc")

def _named_tools_impl(ctx):
    return cc.common.create_cc_toolchain_config_info(
        ctx = ctx,
        abi_libc_version = "unknown",
        abi_version = "unknown",
        compiler = "gcc",
        features = [feature(name = "supports_pic", enabled = True)],
        host_system_name = "local",
        target_cpu = ctx.attr.triple.partition("-")[0],
        target_libc = "unknown",
        target_system_name = ctx.attr.triple,
        tool_paths = [
            tool_path(name = tool, path = "/usr/bin/%s-%s" % (ctx.attr.triple, tool))
            for tool in ["ar", "cpp", "gcc", "gcov", "ld", "nm", "objcopy", "objdump", "strip"]
        ],
        toolchain_identifier = ctx.attr.triple,
    )

named_tools = rule(
    implementation = _named_tools_impl,
    attrs = {"triple": attr.string()},
    provides = [cc.ToolchainConfigInfo],
)
