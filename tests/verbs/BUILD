load("//platform/bazel:cc.bzl", "test_binary")

# For the guests: see //tests/system. It links the runtime unsealed, so that the double can come
# between the transport and rdma-core.
test_binary(
    name = "bursts",
    srcs = [
        "bursts.cc",
        "ordering_double.cc",
        "rules_double.cc",
    ],
    linkopts = ["-Wl,--wrap=" + name for name in [
        "ibv_create_qp",
        "ibv_create_srq",
        "ibv_destroy_qp",
        "ibv_modify_qp",
        "ibv_query_qp_data_in_order",
        "ibv_reg_mr_iova2",
        "rdma_create_qp",
    ]],
    tags = ["manual"],  # It needs verbs.
    deps = ["//core/mpi"],
)
