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
#include "transports/verbs/buffer_pool.h"
#include "transports/verbs/handles.h"

namespace ingot::verbs {

// Devices add an entry, and round up to a power of two.
inline constexpr uint32_t kSendQueueDepth = 63;
inline constexpr uint32_t kSignalEvery = 8;
// Small reads need many in flight to fill a link, and large ones are better left for whichever rail
// is free first.
inline constexpr uint32_t kReadsPerConnection = 16;
inline constexpr uint64_t kReadBytesPerConnection = 4 * rdma::kLargestChunk;
using rdma::kReceivesPerConnection;
static_assert(kSendQueueDepth >= 2 * kSignalEvery + kReadsPerConnection,
              "a full queue must hold a signalled request, or it would never empty");
// Besides a record's two requests, a sender leaves room for a credit's two and for the reads.
inline constexpr uint32_t kRoomForRecord = 4 + kReadsPerConnection;
static_assert(kSendQueueDepth - (kSignalEvery - 1) >= kRoomForRecord,
              "requests that are never signalled must leave room for a record");

inline constexpr int kCompletionBatch = 32;
inline constexpr uint32_t kReceivesPerPost = 32;
static_assert(kReceivesPerPost >= kCompletionBatch && kReceivesPerPost >= kReceivesPerConnection,
              "one call to the device must replace a batch's receives, or bring a connection's");

// Soft-RoCE takes 7 to mean "for ever".
inline constexpr uint8_t kRetries = 6;

// A completion queue and a receive queue for as many connections as they are sure to serve.
struct SharedQueues {
  // As ibv_poll_cq, with room for kCompletionBatch.
  int Poll(ibv_wc* batch) {
    if (rescued.empty()) [[likely]]
      return ibv_poll_cq(completions.get(), kCompletionBatch, batch);
    return TakeRescued(batch);
  }
  int TakeRescued(ibv_wc* batch);

  Owned<ibv_cq> completions;
  Owned<ibv_srq> receives;  // Null if the pool has them, or if each connection has its own.
  BufferPool* pool = nullptr;
  std::vector<ibv_wc> rescued;
  uint32_t free_places = 0;
  uint32_t vacated_places = 0;  // Their receives are still posted.
};

struct Connection;

struct Rail {
  // Reserves a place for a connection. Each new set of queues is twice as large, up to the device's
  // limits, so a small job pins little memory and a large one polls few queues.
  absl::StatusOr<SharedQueues*> JoinQueues(bool pooled);
  // Takes any count. They go to `own` if there is no shared receive queue.
  bool PostReceives(SharedQueues& queues, uint32_t count, ibv_qp* own = nullptr);
  // mlx5 and others discard the completions of a queue pair as it is destroyed, and the shared
  // receives that those stand for would never be replaced.
  void RescueCompletions(SharedQueues& queues, ibv_qp* doomed) const;
  ibv_qp_init_attr QueuePairAttributes(const SharedQueues& queues) const;
  bool IsUp() const;
  ibv_ah_attr PathTo(const RailAddress& remote) const;
  // Without librdmacm, and so not on iWARP: from RESET to INIT, and then from INIT to RTS.
  bool Initialise(ibv_qp* queue_pair) const;
  bool Connect(ibv_qp* queue_pair, const RailAddress& remote, uint32_t remote_queue_pair,
               uint32_t first_packet = 0) const;
  void SetTrafficClass(rdma_cm_id* id) {
    if (traffic_class != 0)
      rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &traffic_class, sizeof traffic_class);
  }
  // For a buffer that is read, and read into. On iWARP the data of a read arrives as a remote
  // write.
  unsigned WritableAccess() const {
    return IBV_ACCESS_REMOTE_READ | IBV_ACCESS_LOCAL_WRITE |
           (address.fabric == Fabric::kIwarp ? IBV_ACCESS_REMOTE_WRITE : 0);
  }

  std::string name;  // "mlx5_0", or "mlx5_0:2" on a device with several ports.
  uint8_t port = 0;
  uint8_t gid_index = 0;
  uint16_t pkey_index = 0;
  uint8_t service_level = 0;
  uint8_t traffic_class = 0;
  uint8_t ack_timeout = 0;
  bool shares_receives = true;
  bool needs_grh = false;  // Whether every packet must have a global routing header.
  uint32_t inline_bytes = 0;
  platform::PciPlace place;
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
  std::unique_ptr<BufferPool> pool;
  std::list<SharedQueues> queues;
  absl::flat_hash_map<uint32_t, Connection*> connection_of_queue_pair;
};

// Changes the state, and the other `fields`. Sets errno.
bool Modify(ibv_qp* queue_pair, ibv_qp_attr attributes, int fields);

// Whether each write that arrives lands in order, so that its last word may be polled. The queue
// pair must be in RTS: before that, mlx5 always says no. A yes holds only for memory that was
// registered without relaxed ordering.
bool WritesLandInOrder(ibv_qp* queue_pair);

// "WHAT on DEVICE: " and errno's text, with the fix if locked memory is the likely cause.
absl::Status DeviceError(absl::string_view what, absl::string_view device);

}  // namespace ingot::verbs
