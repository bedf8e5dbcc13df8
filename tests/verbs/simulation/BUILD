load("//platform/bazel:cc.bzl", "test_library", "unit_test")

# No platform has this. Debian's @platforms lacks its own such value.
constraint_setting(name = "verbs")

constraint_value(
    name = "verbs_is_linked",
    constraint_setting = ":verbs",
)

_WITH_VERBS = select({
    "//platform/bazel:with_verbs": [],
    "//conditions:default": [":verbs_is_linked"],
})

test_library(
    name = "simulation",
    srcs = [
        "device.cc",
        "fabric.cc",
        "job.cc",
    ],
    hdrs = glob(["*.h"]),
    linkopts = ["-Wl,--wrap=" + name for name in [
        "_ibv_query_gid_ex",
        "getrlimit",
        "ibv_alloc_pd",
        "ibv_close_device",
        "ibv_create_ah",
        "ibv_create_comp_channel",
        "ibv_create_cq",
        "ibv_create_qp",
        "ibv_create_srq",
        "ibv_dealloc_pd",
        "ibv_dereg_mr",
        "ibv_destroy_ah",
        "ibv_destroy_comp_channel",
        "ibv_destroy_cq",
        "ibv_destroy_qp",
        "ibv_destroy_srq",
        "ibv_free_device_list",
        "ibv_get_async_event",
        "ibv_get_device_list",
        "ibv_is_fork_initialized",
        "ibv_modify_qp",
        "ibv_open_device",
        "ibv_query_device",
        "ibv_query_port",
        "ibv_query_qp_data_in_order",
        "ibv_reg_mr",
        "ibv_reg_mr_iova2",
        "opendir",
        "rdma_create_event_channel",
    ]],
    tags = ["manual"],
    deps = ["//transports/verbs"],
)

# A sanitizer has its own heap, which the last could not measure.
[unit_test(
    name = name,
    tags = tags,
    target_compatible_with = _WITH_VERBS,
    deps = [":simulation"],
) for name, tags in {
    "budget_test": ["sanitize"],
    "gpudirect_test": ["sanitize"],
    "scale_test": [],
}.items()]
