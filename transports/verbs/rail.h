// One usable port of an RDMA device, and the queues that its connections share.
#pragma once

#include <cstdint>
#include <list>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "platform/handles.h"
#include "transports/rdma/rails.h"
#include "transports/rdma/ring_pair.h"
#include "transports/transport.h"
#include "transports/verbs/address.h"
#include "transports/verbs/handles.h"

namespace ingot::verbs {

// These keep a quiet peer under 64 KiB. Devices add an entry, and round up to a power of two.
inline constexpr uint32_t kSendQueueDepth = 31;
inline constexpr uint32_t kSignalEvery = 8;
using rdma::kReadsPerLane;
using rdma::kReceivesPerLane;
static_assert(kSendQueueDepth >= 2 * kSignalEvery + kReadsPerLane,
              "a full queue must hold a signalled request, or it would never empty");

// A completion queue and a receive queue for as many lanes as they are sure to serve.
struct SharedQueues {
  Owned<ibv_cq> completions;
  Owned<ibv_srq> receives;
  uint32_t free_places = 0;
};

struct Lane;

struct Rail {
  // Reserves a place for a lane. Each new set of queues is twice as large, up to the device's
  // limits, so a small job pins little memory and a large one polls few queues.
  absl::StatusOr<SharedQueues*> JoinQueues();
  bool PostReceives(SharedQueues& queues, uint32_t count);
  ibv_qp_init_attr QueuePairAttributes(const SharedQueues& queues) const;
  ibv_ah_attr PathTo(const RailAddress& remote) const;
  // For a buffer that is read, and read into. On iWARP the data of a read arrives as a remote
  // write.
  unsigned WritableAccess() const {
    return IBV_ACCESS_REMOTE_READ | IBV_ACCESS_LOCAL_WRITE |
           (address.fabric == Fabric::kIwarp ? IBV_ACCESS_REMOTE_WRITE : 0);
  }

  std::string name;  // "mlx5_0", or "mlx5_0:2" on a device with several ports.
  uint8_t port = 0;
  uint8_t gid_index = 0;
  uint32_t inline_bytes = 0;
  RailAddress address;
  ibv_device_attr limits{};
  RailTraffic reads;

  // librdmacm's connections must use its context, which lives as long as the listener.
  Owned<rdma_cm_id> listener;
  Owned<ibv_context> own_context;
  ibv_context* context = nullptr;
  Owned<ibv_pd> domain;
  Owned<ibv_comp_channel> channel;
  // An announcement by send says everything by its length, so all land on the same bytes.
  platform::Mapping scratch;
  Owned<ibv_mr> scratch_region;
  std::list<SharedQueues> queues;
  absl::flat_hash_map<uint32_t, Lane*> lane_of_queue_pair;
};

// "WHAT on DEVICE: " and errno's text, with the fix if locked memory is the likely cause.
absl::Status DeviceError(absl::string_view what, absl::string_view device);

}  // namespace ingot::verbs
