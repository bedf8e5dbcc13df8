"""Wraps the CUDA toolkit's cuda.h, the only file of it that Ingot needs, as @NAME//:library."""

load(":system_library.bzl", "declare_missing")

_FOUND = """
load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "library",
    hdrs = ["include/cuda.h"],
    includes = ["include"],
    features = ["system_include_paths"],
    visibility = ["//visibility:public"],
)
"""

_USUAL_PLACES = ["/usr/local/cuda", "/opt/cuda", "/usr"]

_INCLUDE_FOLDERS = ["include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"]

def _cuda_toolkit_impl(ctx):
    home = ctx.os.environ.get("CUDA_HOME")
    places = [home] if home else _USUAL_PLACES
    for header in ["%s/%s/cuda.h" % (place, folder) for place in places for folder in _INCLUDE_FOLDERS]:
        if ctx.path(header).exists:
            ctx.symlink(header, "include/cuda.h")
            ctx.file("BUILD", _FOUND)
            return
    declare_missing(ctx, (
        "--cuda needs cuda.h, which is not under %s; install the CUDA toolkit, 12.0 or later, or " +
        "only its headers (micromamba create -p DIR -c conda-forge cuda-cudart-dev), and pass " +
        "--repo_env=CUDA_HOME=DIR; or build without --cuda"
    ) % " or ".join(places))

cuda_toolkit = repository_rule(
    implementation = _cuda_toolkit_impl,
    environ = ["CUDA_HOME"],
    local = True,
)
