"""Casts code and its libraries into one archive or shared library that exports only MPI."""

load("@ingot_rules//:defs.bzl", "cc")

def _sealed_archive_impl(ctx):
    toolchain = cc.find_toolchain(ctx)
    archives = []
    arguments = []
    for linker_input in ctx.attr.library[cc.Info].linking_context.linker_inputs.to_list():
        arguments += linker_input.user_link_flags
        for library in linker_input.libraries:
            archive = library.pic_static_library or library.static_library
            archives.append(archive)
            if library.alwayslink:
                arguments += ["-Wl,--whole-archive", archive.path, "-Wl,--no-whole-archive"]
            else:
                arguments.append(archive.path)
    ctx.actions.run(
        executable = ctx.file._seal,
        arguments = [
            toolchain.compiler_executable,
            toolchain.objcopy_executable,
            toolchain.ar_executable,
            toolchain.nm_executable,
            ctx.file.exports.path,
            ctx.outputs.out.path,
        ] + arguments,
        inputs = depset(archives + [ctx.file.exports], transitive = [toolchain.all_files]),
        outputs = [ctx.outputs.out],
        mnemonic = "Seal",
        use_default_shell_env = True,
    )

_TOOLCHAIN = {"_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain")}

sealed_archive = rule(
    implementation = _sealed_archive_impl,
    attrs = dict(
        _TOOLCHAIN,
        exports = attr.label(default = "//core/abi:exports.txt", allow_single_file = True),
        library = attr.label(providers = [cc.Info]),
        out = attr.output(),
        _seal = attr.label(default = "//platform/bazel:seal.sh", allow_single_file = True),
    ),
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)

def _sealed_library_impl(ctx):
    toolchain = cc.find_toolchain(ctx)
    outputs = [ctx.actions.declare_file(name) for name in ctx.attr.sonames]
    ctx.actions.run_shell(
        command = 'python3 -B "$@"',
        arguments = [ctx.file._link.path, toolchain.compiler_executable] + [ctx.file.archive.path] + [each.path for each in outputs],
        inputs = depset([ctx.file._link, ctx.file.archive], transitive = [toolchain.all_files]),
        outputs = outputs,
        mnemonic = "Seal",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset(outputs))]

sealed_library = rule(
    doc = "A shared library that needs only glibc 2.28, and for each further soname an empty one.",
    implementation = _sealed_library_impl,
    attrs = dict(
        _TOOLCHAIN,
        archive = attr.label(allow_single_file = True),
        sonames = attr.string_list(),
        _link = attr.label(default = "//platform/bazel:link_library.py", allow_single_file = True),
    ),
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)
