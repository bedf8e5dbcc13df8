"""Declares Ingot's dependencies, all taken from the build machine: nothing is downloaded."""

load(":cuda_toolkit.bzl", "cuda_toolkit")
load(":system_library.bzl", "system_library")

# See platform/absent.cc.
_ABSENT = """dlclose dlerror dlopen dlsym freeaddrinfo getaddrinfo getnameinfo getprotobynumber getpwuid
getservbyname munge_decode munge_encode munge_strerror openpty udev_device_get_property_value
udev_device_new_from_subsystem_sysname udev_device_unref udev_new udev_unref""".replace("\n", " ").split(" ")

def _packaged_rules_impl(ctx):
    root = ctx.path(ctx.attr.path)
    if not root.exists:
        fail("%s is missing; install it with: apt-get install %s" % (root, ctx.attr.package))
    for entry in root.readdir():
        ctx.symlink(entry, entry.basename)

_packaged_rules = repository_rule(
    implementation = _packaged_rules_impl,
    attrs = {"package": attr.string(), "path": attr.string()},
    local = True,
)

def _native_rules_impl(ctx):
    ctx.file("BUILD")
    for path, names in ctx.attr.files.items():
        ctx.file(path.rpartition("/")[0] + "/BUILD")
        ctx.file(path, "".join([
            "def %s(**kwargs):\n    %s\n" % (
                name,
                "native.%s(**kwargs)" % name if ctx.attr.forward else "pass",
            )
            for name in names
        ]))

# A rule set whose macros forward to Bazel's built-in rules, or do nothing.
_native_rules = repository_rule(
    implementation = _native_rules_impl,
    attrs = {"files": attr.string_list_dict(), "forward": attr.bool(default = True)},
)

def _no_coverage_impl(ctx):
    ctx.file("BUILD", "\n".join([
        'filegroup(name = "%s", visibility = ["//visibility:public"])' % name
        for name in ["coverage_report_generator", "lcov_merger"]
    ]))

_no_coverage = repository_rule(implementation = _no_coverage_impl)

def _chosen_rules_impl(ctx):
    ctx.file("BUILD")
    ctx.symlink(ctx.attr.rules, "defs.bzl")

_chosen_rules = repository_rule(implementation = _chosen_rules_impl, attrs = {"rules": attr.label()})

def _unless_declared(rule, name, **kwargs):
    if not native.existing_rule(name):
        rule(name = name, **kwargs)

def ingot_dependencies():
    """Declares what Ingot needs, except for repositories that the workspace already has."""
    _unless_declared(
        _packaged_rules,
        "bazel_skylib",
        package = "bazel-skylib",
        path = "/usr/share/bazel/tools/skylib",
    )

    # Debian's rules_cc does not load on Bazel 4, whose version string is empty on Debian.
    if native.bazel_version[:2] in ["", "4."]:
        _unless_declared(_native_rules, "rules_cc", files = {"cc/defs.bzl": [
            "cc_binary",
            "cc_import",
            "cc_library",
            "cc_test",
            "cc_toolchain",
            "cc_toolchain_suite",
        ]})
    else:
        _unless_declared(
            _packaged_rules,
            "rules_cc",
            package = "bazel-rules-cc",
            path = "/usr/share/bazel/rules/cc",
        )

    # Bazel's own tools refer to these, and would download them.
    _unless_declared(_native_rules, "rules_java", forward = False, files = {
        "java/defs.bzl": [
            "java_binary",
            "java_import",
            "java_library",
            "java_runtime",
            "java_toolchain",
        ],
    })
    _unless_declared(_native_rules, "rules_python", forward = False, files = {
        "python/defs.bzl": ["py_binary", "py_library", "py_test"],
    })
    _unless_declared(_no_coverage, "remote_coverage_tools")
    system_libraries("@ingot//platform/bazel:workspace_rules.bzl")

def system_libraries(rules):
    """Declares what both WORKSPACE and MODULE.bazel need."""
    _chosen_rules(name = "ingot_rules", rules = rules)
    system_library(
        name = "ingot_abseil",
        home = "ABSEIL_HOME",
        headers = ["absl"],
        modules = [
            "absl_flat_hash_map",
            "absl_flat_hash_set",
            "absl_statusor",
            "absl_str_format",
            "absl_strings",
            "absl_symbolize",
        ],
        packages = "libabsl-dev",
    )
    system_library(
        name = "ingot_googletest",
        home = "GOOGLETEST_HOME",
        headers = ["gmock", "gtest"],
        modules = ["gmock"],
        packages = "libgtest-dev libgmock-dev",
    )
    system_library(
        name = "ingot_verbs",
        home = "VERBS_HOME",
        alternative = "leave verbs out with --transports=shm,tcp",
        headers = ["infiniband", "rdma"],
        modules = ["librdmacm", "libibverbs"],
        packages = "libibverbs-dev librdmacm-dev libnl-3-dev libnl-route-3-dev",
    )
    system_library(
        name = "ingot_udapl",
        home = "UDAPL_HOME",
        alternative = "leave udapl out of --transports",
        beside = ["daplofa", "dat2"],
        headers = ["dat2"],
        modules = ["libibverbs"],
        needs = ["@ingot_verbs//:library"],
        packages = "libdapl-dev libibverbs-dev",
    )
    system_library(
        name = "ingot_hwloc",
        home = "HWLOC_HOME",
        absent = _ABSENT,
        apart = ["hwloc/autogen/config.h"],
        headers = ["hwloc", "hwloc.h"],
        modules = ["hwloc"],
        needs = ["@ingot//platform:absent"],
        packages = "libhwloc-dev",
    )
    system_library(
        name = "ingot_pmix",
        home = "PMIX_HOME",
        absent = _ABSENT,
        alternative = "leave it out with --pmix=false",
        beside = ["pmix", "event_pthreads", "event_core", "z"],
        headers = ["pmix.h", "pmix_common.h", "pmix_deprecated.h", "pmix_version.h"],
        modules = ["pmix", "libevent_pthreads", "zlib"],
        needs = ["@ingot_hwloc//:library"],
        packages = "libpmix-dev libevent-dev zlib1g-dev",
    )
    system_library(
        name = "ingot_libfabric",
        home = "LIBFABRIC_HOME",
        absent = ["__curbrk", "dlclose", "dlerror", "dlopen", "dlsym", "in6addr_loopback"],
        alternative = "use the shared library with --libfabric=shared",
        beside = ["fabric", "efa"],
        headers = ["rdma"],
        modules = ["libfabric", "libibverbs"],
        needs = ["@ingot_verbs//:library", "@ingot//platform:absent"],
        packages = "libfabric-dev",
    )
    system_library(
        name = "ingot_libfabric_headers",
        home = "LIBFABRIC_HOME",
        beside = ["dl"],
        headers = ["rdma"],
        modules = ["libfabric"],
        packages = "libfabric-dev",
    )
    cuda_toolkit(name = "ingot_cuda")
