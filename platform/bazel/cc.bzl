"""C++ rules with the project's own compiler options."""

load("@ingot_rules//:defs.bzl", "cc")
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Werror",
    # Designated initialisers that leave fields at their defaults are intended.
    "-Wno-missing-field-initializers",
    # It takes the included sources of one unit for headers.
    "-Wno-subobject-linkage",
    "-fno-semantic-interposition",
    # Packing neighbouring fields into vectors makes the fast path stall on its own stores.
    "-fno-tree-slp-vectorize",
    "-fvisibility=hidden",
]

ABSEIL = "@ingot_abseil//:library"

GOOGLETEST = "@ingot_googletest//:library"

STATIC = select({
    "@ingot//platform/bazel:with_static_link": ["fully_static_link"],
    "//conditions:default": [],
})

# With CUDA, only the C library stays dynamic.
ONLY_LIBC = select({
    "@ingot//platform/bazel:with_cuda": ["-static-libgcc", "-l:libstdc++.a", "-Wl,--as-needed"],
    "//conditions:default": [],
})

def _one_unit_impl(ctx):
    sources = [file for file in ctx.files.srcs if file.extension == "cc"]

    # A file of another workspace has the short path ../WORKSPACE/PATH, be it a source or generated.
    skipped = 2 if ctx.label.workspace_root else 0
    ctx.actions.write(ctx.outputs.out, "".join([
        '#include "%s"\n' % "/".join(file.short_path.split("/")[skipped:])
        for file in sources
    ]))

_one_unit = rule(
    implementation = _one_unit_impl,
    attrs = {"out": attr.output(), "srcs": attr.label_list(allow_files = True)},
)

def library(name, srcs = [], copts = [], **kwargs):
    """A library whose sources are compiled as one unit, so file-local names must differ.

    That reads the headers once, which is most of a build's time, and lets calls be inlined.
    """
    if type(srcs) != "list" or len(srcs) > 1 or (srcs and srcs[0].endswith(":sources")):
        _one_unit(name = name + "_unit", srcs = srcs, out = name + "_unit.cc")
        kwargs["textual_hdrs"] = srcs + kwargs.get("textual_hdrs", [])
        srcs = [name + "_unit.cc"]

    # The tools only wait for other processes, and `ingot` is copied to every node.
    if native.package_name() in ["tools/cc", "tools/probe", "tools/run"]:
        copts = copts + ["-Os"]

    # In another workspace, Bazel's default would be a slow MPI.
    optimised = select({
        "//platform/bazel:unoptimised": ["-O2", "-DNDEBUG"],
        "//conditions:default": [],
    })
    cc_library(name = name, srcs = srcs, copts = _COPTS + copts + optimised, linkstatic = True, **kwargs)

def _link_only_impl(ctx):
    return [cc.Info(linking_context = ctx.attr.library[cc.Info].linking_context)]

link_only = rule(
    doc = "A library without its headers and sources, which are else inputs of all that use it.",
    implementation = _link_only_impl,
    attrs = {"library": attr.label(providers = [cc.Info])},
)

def static_binary(name, linkopts = [], **kwargs):
    cc_binary(name = name, copts = _COPTS, features = STATIC, linkopts = linkopts + ONLY_LIBC, **kwargs)

def shared_library(name, **kwargs):
    cc_binary(name = name, copts = _COPTS, linkshared = True, **kwargs)

_TEST_COPTS = select({
    "@ingot//platform/bazel:with_sanitizer": [],
    "//conditions:default": ["-O1"],
})

def test_library(name, deps = [], **kwargs):
    """Tests for a test_binary, compiled as one unit."""
    library(name, testonly = True, copts = _TEST_COPTS, deps = deps + [GOOGLETEST], alwayslink = True, **kwargs)

def test_binary(name, deps = [], **kwargs):
    """A GoogleTest program with its own main(), which another test starts."""
    cc_binary(
        name = name,
        testonly = True,
        copts = _COPTS + _TEST_COPTS,
        deps = deps + [GOOGLETEST],
        **kwargs
    )

def unit_test(name, deps = [], srcs = None, **kwargs):
    cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        copts = _COPTS + _TEST_COPTS,
        deps = deps + ["//tests/support:main"],
        **kwargs
    )
