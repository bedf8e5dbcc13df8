workspace(name = "ingot")

load("//platform/bazel:dependencies.bzl", "ingot_dependencies")

ingot_dependencies()

register_toolchains("//platform/bazel/solaris:toolchain")
