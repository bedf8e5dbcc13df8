load("@bazel_skylib//rules:common_settings.bzl", "bool_flag", "string_flag", "string_list_flag")
load(":variants.bzl", "TRANSPORTS", "has_transport", "variant")

package(default_visibility = ["//visibility:public"])

string_list_flag(
    name = "transports",
    build_setting_default = TRANSPORTS,
)

string_flag(
    name = "threads",
    build_setting_default = "multiple",
)

string_list_flag(
    name = "verbs_providers",
    build_setting_default = ["all"],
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
    cuda = ":cuda",
    threads = ":threads",
    transports = ":transports",
    verbs_providers = ":verbs_providers",
)

[has_transport(
    name = "has_" + transport,
    transport = transport,
) for transport in TRANSPORTS]

[config_setting(
    name = "with_" + transport,
    flag_values = {":has_" + transport: "True"},
) for transport in TRANSPORTS]

config_setting(
    name = "single_threaded",
    flag_values = {":threads": "single"},
)

config_setting(
    name = "with_cuda",
    flag_values = {":cuda": "True"},
)

config_setting(
    name = "fully_static",
    flag_values = {
        ":cuda": "False",
        ":sanitized": "False",
    },
)

config_setting(
    name = "with_sanitizer",
    flag_values = {":sanitized": "True"},
)

exports_files(["seal.sh"])
