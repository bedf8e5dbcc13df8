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

absl::StatusOr<SharedQueues*> Rail::JoinQueues() {
  if (queues.empty() || queues.back().free_places == 0) {
    // When a lane fails, every request in its send queue completes, signalled or not.
    constexpr uint32_t kCompletionsPerLane = kReceivesPerLane + kSendQueueDepth;
    const uint32_t places =
        std::min({8U << std::min<size_t>(queues.size(), 10), limits.max_cqe / kCompletionsPerLane,
                  limits.max_srq_wr / kReceivesPerLane});
    SharedQueues added{.free_places = places};
    added.completions.reset(ibv_create_cq(context, static_cast<int>(places * kCompletionsPerLane),
                                          nullptr, channel.get(), 0));
    if (!added.completions) return DeviceError("cannot create a completion queue", name);
    ibv_srq_init_attr wanted{.attr = {.max_wr = places * kReceivesPerLane, .max_sge = 1}};
    added.receives.reset(ibv_create_srq(domain.get(), &wanted));
    if (!added.receives) return DeviceError("cannot create a shared receive queue", name);
    queues.push_back(std::move(added));
  }
  --queues.back().free_places;
  if (!PostReceives(queues.back(), kReceivesPerLane))
    return DeviceError("cannot post receives", name);
  return &queues.back();
}

bool Rail::PostReceives(SharedQueues& shared, uint32_t count) {
  ibv_sge target{reinterpret_cast<uintptr_t>(scratch.data()), 8, scratch_region->lkey};
  ibv_recv_wr requests[kReceivesPerLane];
  for (uint32_t i = 0; i < count; ++i) {
    requests[i] = {
        .next = i + 1 < count ? &requests[i + 1] : nullptr, .sg_list = &target, .num_sge = 1};
  }
  ibv_recv_wr* refused = nullptr;
  errno = ibv_post_srq_recv(shared.receives.get(), requests, &refused);
  return errno == 0;
}

ibv_qp_init_attr Rail::QueuePairAttributes(const SharedQueues& shared) const {
  return {
      .send_cq = shared.completions.get(),
      .recv_cq = shared.completions.get(),
      .srq = shared.receives.get(),
      .cap = {.max_send_wr = kSendQueueDepth, .max_send_sge = 1, .max_inline_data = inline_bytes},
      .qp_type = IBV_QPT_RC};
}

ibv_ah_attr Rail::PathTo(const RailAddress& remote) const {
  ibv_ah_attr path{.dlid = remote.lid, .port_num = port};
  if (address.fabric == Fabric::kRoce) {
    path.is_global = 1;
    path.grh.sgid_index = gid_index;
    path.grh.hop_limit = 64;
    std::ranges::copy(remote.gid, path.grh.dgid.raw);
  }
  return path;
}

}  // namespace ingot::verbs
