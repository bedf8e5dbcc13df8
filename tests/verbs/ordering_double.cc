// Answers ibv_query_qp_data_in_order as mlx5 does, on any device: never yes before RTS, nor with a
// flag. DOUBLE_IN_ORDER says which queue pairs then keep order: "all", "loopback" for those that
// are connected to themselves, or by default none. At exit it prints how the rank wrote.
#include <infiniband/verbs.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

decltype(ibv_context_ops::post_send) real_post_send = nullptr;
int plain_writes = 0;
int immediate_writes = 0;

int CountAndPost(ibv_qp* pair, ibv_send_wr* first, ibv_send_wr** refused) {
  for (const ibv_send_wr* request = first; request != nullptr; request = request->next) {
    if (request->opcode == IBV_WR_RDMA_WRITE) ++plain_writes;
    if (request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM) ++immediate_writes;
  }
  return real_post_send(pair, first, refused);
}

[[gnu::destructor]] void PrintWrites() {
  std::printf("writes: %d plain, %d immediate\n", plain_writes, immediate_writes);
}

bool IsLoopback(ibv_qp* pair) {
  ibv_qp_attr attributes{};
  ibv_qp_init_attr unused{};
  return ibv_query_qp(pair, &attributes, IBV_QP_DEST_QPN, &unused) == 0 &&
         attributes.dest_qp_num == pair->qp_num;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker's name.
extern "C" int __wrap_ibv_query_qp_data_in_order(ibv_qp* pair, ibv_wr_opcode opcode,
                                                 uint32_t flags) {
  // ibv_post_send is inline, and so out of the linker's reach.
  if (auto& post_send = pair->context->ops.post_send; post_send != CountAndPost) {
    real_post_send = post_send;
    post_send = CountAndPost;
  }
  const char* setting = std::getenv("DOUBLE_IN_ORDER");
  if (setting == nullptr || flags != 0 || opcode != IBV_WR_RDMA_WRITE || pair->state != IBV_QPS_RTS)
    return 0;
  const std::string_view which = setting;
  return which == "all" || (which == "loopback" && IsLoopback(pair)) ? 1 : 0;
}
