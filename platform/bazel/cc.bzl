"""C++ rules with the project's own compiler options."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Werror",
    # Designated initialisers that leave fields at their defaults are intended.
    "-Wno-missing-field-initializers",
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

def library(name, copts = [], **kwargs):
    cc_library(name = name, copts = _COPTS + copts, linkstatic = True, **kwargs)

def static_binary(name, **kwargs):
    cc_binary(name = name, copts = _COPTS, features = STATIC, linkopts = ONLY_LIBC, **kwargs)

def shared_library(name, **kwargs):
    cc_binary(name = name, copts = _COPTS, linkshared = True, **kwargs)

def test_binary(name, deps = [], **kwargs):
    """A GoogleTest program with its own main(), which another test starts."""
    cc_binary(
        name = name,
        testonly = True,
        copts = _COPTS + ["-O1"],
        deps = deps + [GOOGLETEST],
        **kwargs
    )

def unit_test(name, deps = [], srcs = None, **kwargs):
    cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        copts = _COPTS + ["-O1"],
        deps = deps + ["//tests/support:main"],
        **kwargs
    )
