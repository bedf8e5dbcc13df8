#include "transports/verbs/rail.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "platform/memory.h"

namespace ingot::verbs {

absl::Status DeviceError(absl::string_view what, absl::string_view device) {
  const int error = errno;
  std::string message = absl::StrCat(what, " on ", device, ": ", std::strerror(error));
  if (const auto limit = platform::LockedMemoryLimit(); limit && error == ENOMEM) {
    absl::StrAppend(&message, "; the locked-memory limit is ", FormatBytes(*limit),
                    ", raise it with ulimit -l");
  }
  return absl::UnavailableError(message);
}

bool Modify(ibv_qp* queue_pair, ibv_qp_attr attributes, int fields) {
  errno = ibv_modify_qp(queue_pair, &attributes, IBV_QP_STATE | fields);
  return errno == 0;
}

bool WritesLandInOrder(ibv_qp* queue_pair) {
  // With any flag, rdma-core 44 says no.
  return ibv_query_qp_data_in_order(queue_pair, IBV_WR_RDMA_WRITE, 0) == 1;
}

absl::StatusOr<SharedQueues*> Rail::JoinQueues(bool pooled) {
  BufferPool* const wanted_pool = pooled ? pool.get() : nullptr;
  SharedQueues* joined = nullptr;
  for (SharedQueues& each : queues) {
    if (each.pool != wanted_pool) continue;
    if (each.vacated_places != 0) {
      --each.vacated_places;
      return &each;
    }
    if (each.free_places != 0) joined = &each;
  }
  if (joined == nullptr) {
    const bool brings_receives = shares_receives && !pooled;
    // When a connection fails, every request in its send queue completes, signalled or not.
    const uint32_t each = kSendQueueDepth + (pooled ? 0 : kReceivesPerConnection);
    const int common = pooled ? BufferPool::kReceives : 0;
    const uint32_t places = std::min(
        {8U << std::min<size_t>(queues.size(), 10), std::max(limits.max_cqe - common, 0) / each,
         brings_receives ? limits.max_srq_wr / kReceivesPerConnection : UINT32_MAX});
    if (places == 0) return absl::UnavailableError("the queues of " + name + " are too short");
    SharedQueues added{.pool = wanted_pool, .free_places = places};
    added.completions.reset(ibv_create_cq(context, static_cast<int>(places * each) + common,
                                          nullptr, channel.get(), 0));
    if (!added.completions) return DeviceError("cannot create a completion queue", name);
    ibv_srq_init_attr wanted{.attr = {.max_wr = places * kReceivesPerConnection, .max_sge = 1}};
    if (brings_receives) added.receives.reset(ibv_create_srq(domain.get(), &wanted));
    if (brings_receives && !added.receives)
      return DeviceError("cannot create a shared receive queue", name);
    joined = &queues.emplace_back(std::move(added));
  }
  --joined->free_places;
  if (joined->receives && !PostReceives(*joined, kReceivesPerConnection))
    return DeviceError("cannot post receives", name);
  return joined;
}

int SharedQueues::TakeRescued(ibv_wc* batch) {
  const int count = std::min(static_cast<int>(rescued.size()), kCompletionBatch);
  std::copy_n(rescued.begin(), count, batch);
  rescued.erase(rescued.begin(), rescued.begin() + count);
  return count;
}

void Rail::RescueCompletions(SharedQueues& shared, ibv_qp* doomed) const {
  // iWARP has its connection manager stop a queue pair.
  if (address.fabric != Fabric::kIwarp) Modify(doomed, {.qp_state = IBV_QPS_ERR}, 0);
  for (ibv_wc one; ibv_poll_cq(shared.completions.get(), 1, &one) > 0;)
    shared.rescued.push_back(one);
  // The next queue pair may get its number. None has 0.
  for (ibv_wc& each : shared.rescued) each.qp_num = each.qp_num == doomed->qp_num ? 0 : each.qp_num;
}

bool Rail::PostReceives(SharedQueues& shared, uint32_t count, ibv_qp* own) {
  ibv_sge target{reinterpret_cast<uintptr_t>(scratch.data()), rdma::kLongestNews,
                 scratch_region->lkey};
  ibv_recv_wr requests[kReceivesPerPost];
  while (count > 0) {
    const uint32_t chained = std::min<uint32_t>(count, std::size(requests));
    for (uint32_t i = 0; i < chained; ++i) {
      requests[i] = {
          .next = i + 1 < chained ? &requests[i + 1] : nullptr, .sg_list = &target, .num_sge = 1};
    }
    ibv_recv_wr* refused = nullptr;
    errno = shared.receives ? ibv_post_srq_recv(shared.receives.get(), requests, &refused)
                            : ibv_post_recv(own, requests, &refused);
    if (errno != 0) return false;
    count -= chained;
  }
  return true;
}

ibv_qp_init_attr Rail::QueuePairAttributes(const SharedQueues& shared) const {
  ibv_srq* receives = shared.pool != nullptr ? shared.pool->receives() : shared.receives.get();
  return {.send_cq = shared.completions.get(),
          .recv_cq = shared.completions.get(),
          .srq = receives,
          .cap = {.max_send_wr = kSendQueueDepth,
                  .max_recv_wr = receives != nullptr ? 0 : kReceivesPerConnection,
                  .max_send_sge = 1,
                  .max_recv_sge = receives != nullptr ? 0U : 1U,
                  .max_inline_data = inline_bytes},
          .qp_type = IBV_QPT_RC};
}

bool Rail::IsUp() const {
  ibv_port_attr now{};
  return ibv_query_port(context, port, &now) == 0 && now.state == IBV_PORT_ACTIVE;
}

ibv_ah_attr Rail::PathTo(const RailAddress& remote) const {
  ibv_ah_attr path{.dlid = remote.lid, .sl = service_level, .port_num = port};
  if (needs_grh) {
    path.is_global = 1;
    path.grh.sgid_index = gid_index;
    path.grh.hop_limit = 64;
    path.grh.traffic_class = traffic_class;
    std::ranges::copy(remote.gid, path.grh.dgid.raw);
  }
  return path;
}

bool Rail::Initialise(ibv_qp* queue_pair) const {
  return Modify(queue_pair,
                {.qp_state = IBV_QPS_INIT,
                 .qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
                 .pkey_index = pkey_index,
                 .port_num = port},
                IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
}

bool Rail::Connect(ibv_qp* queue_pair, const RailAddress& remote, uint32_t remote_queue_pair,
                   uint32_t first_packet) const {
  const uint8_t reads = std::min(address.reads, remote.reads);
  return Modify(queue_pair,
                {.qp_state = IBV_QPS_RTR,
                 .path_mtu = static_cast<ibv_mtu>(std::min(address.mtu, remote.mtu)),
                 .rq_psn = first_packet,
                 .dest_qp_num = remote_queue_pair,
                 .ah_attr = PathTo(remote),
                 .max_dest_rd_atomic = reads,
                 .min_rnr_timer = 12},
                IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                    IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) &&
         Modify(queue_pair,
                {.qp_state = IBV_QPS_RTS,
                 .sq_psn = first_packet,
                 .max_rd_atomic = reads,
                 .timeout = ack_timeout,
                 .retry_cnt = kRetries,
                 .rnr_retry = 7},
                IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                    IBV_QP_MAX_QP_RD_ATOMIC);
}

}  // namespace ingot::verbs
