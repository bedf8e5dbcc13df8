"""Gives MODULE.bazel the libraries of the build machine."""

load(":dependencies.bzl", "system_libraries")

system = module_extension(implementation = lambda _: system_libraries(Label("//platform/bazel:module_rules.bzl")))
