"""For programs that use Ingot."""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load(":cc.bzl", "ONLY_LIBC", "STATIC")

def ingot_binary(name, deps = [], features = [], linkopts = [], **kwargs):
    """A cc_binary with Ingot linked in, as static as the variant that the flags select can be."""
    cc_binary(
        name = name,
        deps = deps + ["@ingot//:mpi"],
        features = features + STATIC,
        linkopts = linkopts + ONLY_LIBC,
        **kwargs
    )
