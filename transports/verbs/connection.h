// The state for one peer: a link, which has the ring, and a connection on each rail that both
// share.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <vector>

#include "core/base/clock.h"
#include "core/ring/ring.h"
#include "transports/verbs/rail.h"
#include "transports/verbs/registration_cache.h"

namespace ingot::verbs {

using rdma::News;

// What the two ends of a connection tell each other. It fits librdmacm's private data on
// InfiniBand.
struct Invitation {
  Hello hello;
  uint32_t key;      // Of the link's memory.
  uint64_t address;  // Of the link's memory.
  uint32_t queue_pair;
  uint32_t resume_at;  // The number of the first record that the sender's ring will carry.
  uint16_t generation;
  uint8_t connection;

  // For direct connections: whether the sender can receive, and knows that the other end can.
  uint8_t listening;
  uint8_t satisfied;
};
static_assert(sizeof(Invitation) <= 56);

struct PendingRead {
  Transfer transfer;
  Registration* registration;
  bool writes = false;  // Each chunk is written, and then its last byte is read back.
  uint64_t issued = 0;
  uint32_t in_flight = 0;  // Chunks.
};

struct VerbsLink;

struct Connection {
  enum class State : uint8_t { kIdle, kDialling, kAccepting, kReady, kAbandoned };

  // Work requests carry the count of those posted so far. A completion retires all up to it.
  static constexpr uint64_t kSendTag = uint64_t{1} << 32;
  static constexpr uint64_t kReadTag = uint64_t{2} << 32;

  uint32_t room() const { return kSendQueueDepth - (posted - retired); }
  uint32_t gbits() const { return std::min(rail->address.gbits, remote.gbits); }
  Invitation Invite(const Job& job) const;
  // Takes what the other end said about the link's memory.
  void Heed(const Invitation& invitation) const;

  absl::Status CreateQueuePair();
  // Where the device has no shared receive queue, and once the queue pair has left RESET.
  absl::Status PostOwnReceives();
  void DestroyQueuePair();
  // Forgets its last connection.
  void Renew();

  // Each returns false if the device refused. Post one only if there is room() for two.
  bool PostWrite(const rdma::Write& wanted);
  bool PostSend(News news);
  bool PostRead(PendingRead& read, uint64_t bytes);

  bool PostPing();

  struct Chunk {
    PendingRead* read;  // Null for a ping.
    uint64_t offset;
    uint64_t bytes;
  };

  VerbsLink* link = nullptr;
  Rail* rail = nullptr;
  ibv_qp* queue_pair = nullptr;
  uint32_t posted = 0;
  uint32_t retired = 0;
  uint32_t unsignalled = 0;
  State state = State::kIdle;
  std::vector<Chunk> chunks;  // The reads in flight, oldest first.

  Clock::time_point heard;  // When a read last completed.
  Clock::time_point asked;  // Since when an answer is owed, if one is.
  std::string fault;
  std::string earlier_fault;  // Why the only rail was dialled again.
  bool fault_told = false;

  // For connecting.
  Clock::duration dialled_for{};
  Clock::duration pathless_for{};
  Clock::time_point last_failed;
  int retries = 0;

  uint8_t index = 0;
  bool use_cm = false;
  bool listening = false;
  bool warned = false;
  RailAddress remote;
  SharedQueues* queues = nullptr;
  Clock::time_point started;
  Clock::time_point next_try;
  Owned<rdma_cm_id> id;
  Owned<ibv_qp> own_queue_pair;
  Owned<ibv_ah> path;

 private:
  bool Post(ibv_send_wr* first, ibv_send_wr* last, uint32_t count);
};

struct VerbsLink : Link {
  // A far slower rail would hold up the end of each read, and so is kept for failover.
  bool Stripes(const Connection& connection) const {
    return 2 * connection.gbits() >= main->gbits();
  }

  rdma::RingPair rings;
  ring::Reader& reader = rings.reader;  // For a PollSet.
  Announce announce{};
  bool has_news = false;
  Connection* main = nullptr;  // The connection that carries the ring.
  uint32_t ring_bytes = 0;

  // For failover. Records are counted over all generations.
  uint32_t sent = 0;
  uint32_t received = 0;
  uint32_t arriving = 0;  // The number of the next record in the ring.
  uint32_t resume_at = 0;
  uint16_t generation = 0;
  size_t attempts = 0;  // Generations since the ring last worked.
  bool gone = false;
  bool polled = false;
  bool wants_proof = false;
  std::list<std::string> replay;

  uint64_t remote_address = 0;
  uint32_t remote_key = 0;

  Owned<ibv_mr> region;
  std::vector<Connection> connections;  // Never resized once made.
  std::vector<Rail*> rails;             // Of the connections.
  std::list<PendingRead> reads;
};

}  // namespace ingot::verbs
