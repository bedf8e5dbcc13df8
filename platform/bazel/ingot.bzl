"""For programs that use Ingot."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

def ingot_binary(name, deps = [], features = [], **kwargs):
    """A fully static cc_binary with Ingot linked in, in the variant that the flags select."""
    cc_binary(
        name = name,
        deps = deps + ["@ingot//:mpi"],
        features = features + select({
            "@ingot//platform/bazel:with_sanitizer": [],
            "//conditions:default": ["fully_static_link"],
        }),
        **kwargs
    )
