load("@bazel_skylib//rules:common_settings.bzl", "bool_flag", "string_flag", "string_list_flag")
load(":variants.bzl", "TRANSPORTS", "has_feature", "if_solaris", "variant")

package(default_visibility = ["//visibility:public"])

string_list_flag(
    name = "transports",
    build_setting_default = ["default"],
)

string_flag(
    name = "platform_layer",
    build_setting_default = "default",
)

string_flag(
    name = "threads",
    build_setting_default = "multiple",
)

string_flag(
    name = "libfabric",
    build_setting_default = "static",
)

string_list_flag(
    name = "verbs_providers",
    build_setting_default = ["all"],
)

bool_flag(
    name = "checkpoint",
    build_setting_default = True,
)

bool_flag(
    name = "fortran",
    build_setting_default = True,
)

bool_flag(
    name = "profiler",
    build_setting_default = True,
)

bool_flag(
    name = "pmix",
    build_setting_default = True,
)

bool_flag(
    name = "cuda",
    build_setting_default = False,
)

bool_flag(
    name = "sanitized",
    build_setting_default = False,
)

variant(
    name = "variant",
    checkpoint = ":checkpoint",
    cuda = ":cuda",
    fortran = ":fortran",
    libfabric = ":libfabric",
    platform_layer = ":platform_layer",
    pmix = ":pmix",
    profiler = ":profiler",
    sanitized = ":sanitized",
    solaris = if_solaris(
        True,
        otherwise = False,
    ),
    threads = ":threads",
    transports = ":transports",
    verbs_providers = ":verbs_providers",
)

[has_feature(
    name = "has_" + feature,
    feature = feature,
) for feature in TRANSPORTS + [
    "posix_layer",
    "static_link",
]]

[config_setting(
    name = "with_" + feature,
    flag_values = {":has_" + feature: "True"},
) for feature in TRANSPORTS + [
    "posix_layer",
    "static_link",
]]

config_setting(
    name = "for_solaris",
    constraint_values = ["//platform/bazel/solaris:os"],
)

config_setting(
    name = "single_threaded",
    flag_values = {":threads": "single"},
)

config_setting(
    name = "with_shared_libfabric",
    flag_values = {":libfabric": "shared"},
)

config_setting(
    name = "with_cuda",
    flag_values = {":cuda": "True"},
)

config_setting(
    name = "with_checkpoint",
    flag_values = {":checkpoint": "True"},
)

[config_setting(
    name = "with_" + flag,
    flag_values = {":" + flag: "True"},
) for flag in [
    "fortran",
    "pmix",
    "profiler",
]]

config_setting(
    name = "with_sanitizer",
    flag_values = {":sanitized": "True"},
)

config_setting(
    name = "unoptimised",
    values = {"compilation_mode": "fastbuild"},
)

exports_files([
    "link_library.py",
    "module_rules.bzl",
    "seal.sh",
    "workspace_rules.bzl",
])
