// Comes between Ingot and libibverbs, and holds it to rules of hardware that Soft-RoCE forgives.
//
//   - As in mlx5, destroying a queue pair discards its completions.
//   - A ring must not be registered with relaxed ordering.
//   - With DOUBLE_NO_SRQ there are no shared receive queues, as in irdma.
//   - With DOUBLE_BREAK=N, a queue pair fails at the Nth receive that completes.
//
// At exit it prints the receives that were lost, and how the last queue pair was connected.
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <map>

namespace {

decltype(ibv_context_ops::poll_cq) real_poll_cq = nullptr;
// A number whose queue pair has been destroyed has null.
auto& pairs = *new std::map<uint32_t, ibv_qp*>;
int receives = 0;
int lost_receives = 0;
int relaxed_buffers = 0;
ibv_ah_attr last_path{};

void BreakIfDue(ibv_qp* pair) {
  const char* due = std::getenv("DOUBLE_BREAK");
  ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
  if (due != nullptr && ++receives == std::strtol(due, nullptr, 10))
    ibv_modify_qp(pair, &error, IBV_QP_STATE);
}

int PollAndDiscard(ibv_cq* queue, int most, ibv_wc* completions) {
  const int count = real_poll_cq(queue, most, completions);
  int kept = 0;
  for (int i = 0; i < count; ++i) {
    const auto pair = pairs.find(completions[i].qp_num);
    const bool connected = pair != pairs.end();
    const bool receive = connected && completions[i].wr_id == 0;
    if (connected && pair->second == nullptr) {
      lost_receives += receive ? 1 : 0;
      continue;
    }
    if (receive) BreakIfDue(pair->second);
    completions[kept++] = completions[i];
  }
  return count < 0 ? count : kept;
}

ibv_qp* Note(ibv_qp* pair) {
  if (pair == nullptr || pair->qp_type != IBV_QPT_RC) return pair;
  pairs[pair->qp_num] = pair;
  // ibv_poll_cq is inline, and so out of the linker's reach.
  if (auto& poll_cq = pair->context->ops.poll_cq; poll_cq != PollAndDiscard) {
    real_poll_cq = poll_cq;
    poll_cq = PollAndDiscard;
  }
  return pair;
}

[[gnu::destructor]] void PrintFindings() {
  std::printf("rules: %d lost, %d relaxed, level %d, class %d\n", lost_receives, relaxed_buffers,
              last_path.sl, last_path.grh.traffic_class);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" {
decltype(ibv_create_qp) __real_ibv_create_qp;
decltype(ibv_destroy_qp) __real_ibv_destroy_qp;
decltype(ibv_create_srq) __real_ibv_create_srq;
decltype(ibv_modify_qp) __real_ibv_modify_qp;
decltype(ibv_reg_mr_iova2) __real_ibv_reg_mr_iova2;
decltype(rdma_create_qp) __real_rdma_create_qp;

ibv_qp* __wrap_ibv_create_qp(ibv_pd* domain, ibv_qp_init_attr* attributes) {
  return Note(__real_ibv_create_qp(domain, attributes));
}

int __wrap_rdma_create_qp(rdma_cm_id* id, ibv_pd* domain, ibv_qp_init_attr* attributes) {
  const int result = __real_rdma_create_qp(id, domain, attributes);
  if (result == 0) Note(id->qp);
  return result;
}

int __wrap_ibv_destroy_qp(ibv_qp* pair) {
  if (pair->qp_type == IBV_QPT_RC) pairs[pair->qp_num] = nullptr;
  return __real_ibv_destroy_qp(pair);
}

ibv_srq* __wrap_ibv_create_srq(ibv_pd* domain, ibv_srq_init_attr* attributes) {
  errno = EOPNOTSUPP;
  return std::getenv("DOUBLE_NO_SRQ") != nullptr ? nullptr
                                                 : __real_ibv_create_srq(domain, attributes);
}

int __wrap_ibv_modify_qp(ibv_qp* pair, ibv_qp_attr* attributes, int fields) {
  if ((fields & IBV_QP_AV) != 0) last_path = attributes->ah_attr;
  return __real_ibv_modify_qp(pair, attributes, fields);
}

ibv_mr* __wrap_ibv_reg_mr_iova2(ibv_pd* domain, void* start, size_t bytes, uint64_t iova,
                                unsigned access) {
  const bool relaxed = (access & IBV_ACCESS_RELAXED_ORDERING) != 0;
  // But on iWARP, only rings and windows are written by a peer.
  if (relaxed && (access & IBV_ACCESS_REMOTE_WRITE) != 0 &&
      domain->context->device->transport_type != IBV_TRANSPORT_IWARP)
    std::abort();
  relaxed_buffers += relaxed ? 1 : 0;
  return __real_ibv_reg_mr_iova2(domain, start, bytes, iova, access);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
