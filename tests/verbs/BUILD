load("//platform/bazel:cc.bzl", "test_binary")

# For the guests: see //tests/system. It links the runtime unsealed, so that the double can come
# between the transport and rdma-core.
test_binary(
    name = "bursts",
    srcs = [
        "bursts.cc",
        "ordering_double.cc",
    ],
    linkopts = ["-Wl,--wrap=ibv_query_qp_data_in_order"],
    tags = ["manual"],  # It needs verbs.
    deps = ["//core/mpi"],
)
