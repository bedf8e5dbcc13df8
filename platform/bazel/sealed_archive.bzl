"""Casts the runtime and its libraries into one archive that exports only the MPI interface."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain")

def _sealed_archive_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    archives = []
    arguments = []
    for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list():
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
            ctx.outputs.out.path,
        ] + arguments,
        inputs = depset(archives, transitive = [toolchain.all_files]),
        outputs = [ctx.outputs.out],
        mnemonic = "Seal",
        use_default_shell_env = True,
    )

sealed_archive = rule(
    implementation = _sealed_archive_impl,
    attrs = {
        "library": attr.label(providers = [CcInfo]),
        "out": attr.output(),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_seal": attr.label(default = "//platform/bazel:seal.sh", allow_single_file = True),
    },
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)
