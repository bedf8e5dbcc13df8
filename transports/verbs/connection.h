// The state for one peer: a link, which has the ring, and a connection on each rail that both
// share.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/clock.h"
#include "core/ring/ring.h"
#include "transports/rdma/failover.h"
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
  uint16_t epoch;
  uint8_t connection;
  uint8_t has_ring;  // The link uses rings if both ends have made one.

  // For direct connections: whether the sender can receive, and knows that the other end can.
  uint8_t listening;
  uint8_t satisfied;
};
static_assert(sizeof(Invitation) <= 56);

struct PendingRead {
  Transfer transfer;
  Registration* registration = nullptr;
  bool writes = false;            // Each chunk is written, and then its last byte is read back.
  std::bitset<kMaxRails> barred;  // The connections that are too far from a device's memory.
  std::byte* bounced = nullptr;   // The program's buffer, if `transfer` has a bounce buffer.
  uint64_t issued = 0;
  uint32_t in_flight = 0;  // Chunks.
};

struct VerbsLink;

struct Connection : rdma::Liveness {
  enum class State : uint8_t { kIdle, kDialling, kAccepting, kReady, kAbandoned };

  // Work requests carry the count of those posted so far. A completion retires all up to it.
  static constexpr uint64_t kSendTag = uint64_t{1} << 32;
  static constexpr uint64_t kReadTag = uint64_t{2} << 32;
  static constexpr uint64_t kBufferTag = uint64_t{4} << 32;  // It has borrowed from the pool.

  uint32_t room() const { return kSendQueueDepth - (posted - retired); }
  // The bytes being read, or rdma::kFull.
  uint64_t ReadLoad() const;
  uint32_t gbits() const { return std::min(rail->address.gbits, remote.gbits); }
  Invitation Invite(const Job& job) const;
  // Takes what the other end said about the link's memory.
  void Heed(const Invitation& invitation) const;

  absl::Status CreateQueuePair();
  // Where the device has no shared receive queue, and once the queue pair has left RESET.
  absl::Status PostOwnReceives();
  void DestroyQueuePair();
  // Forgets its last connection, whose queue pair is gone.
  void Renew();

  // Each returns false if the device refused. Post one only if there is room() for two.
  bool PostWrite(const rdma::Write& wanted);
  bool PostSend(News news);
  bool PostRead(PendingRead& read, uint64_t bytes);
  // Sends the start of the pool's last idle buffer.
  bool PostFromPool(uint32_t bytes, uint32_t immediate);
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
  std::vector<Chunk> chunks;       // The reads in flight, oldest first.
  std::vector<uint16_t> borrowed;  // Likewise, the pool's buffers.

  // For connecting.
  Clock::duration pathless_for{};
  Clock::time_point last_failed;
  int retries = 0;

  uint8_t index = 0;
  bool use_cm = false;
  bool pooled = false;  // Whether both ends receive into a pool, and so can do without a ring.
  bool listening = false;
  bool warned = false;
  bool needed = false;  // Some read cannot go by the link's main connection, and waits for this.
  RailAddress remote;
  SharedQueues* queues = nullptr;
  Clock::time_point started;
  Clock::time_point next_try;
  Owned<rdma_cm_id> id;
  Owned<ibv_qp> own_queue_pair;
  std::shared_ptr<ibv_ah> path;  // A datagram that is on its way needs it too.

 private:
  // With any tag but kSendTag, the last request is signalled.
  bool Post(ibv_send_wr* first, ibv_send_wr* last, uint32_t count, uint64_t tag = kSendTag);
};

struct VerbsLink : rdma::ResumableLink {
  // From kStopping on it takes no new record or read. The last two say what it has told the peer.
  enum class Stage : uint8_t { kClosed, kWaiting, kOpen, kStopping, kStopped, kDone };

  uint32_t records() const { return sent + received; }
  // About 80 records a second, kept up.
  bool IsBusy() const { return activity >= 64; }
  // A far slower rail would hold up the end of each read, and so is kept for failover.
  bool Stripes(const Connection& connection) const {
    return 2 * connection.gbits() >= main->gbits();
  }
  bool MayCarry(const Connection& connection, const PendingRead& read) const {
    return Stripes(connection) && !read.barred[connection.index];
  }

  rdma::RingPair rings;
  ring::Reader& reader = rings.reader;  // For a PollSet.
  Announce announce{};
  bool has_news = false;
  bool polled = false;
  Connection* main = nullptr;  // The connection that carries the ring.
  Stage stage = Stage::kClosed;
  uint32_t ring_bytes = 0;
  uint32_t max_record = ring::Shape(ring::Shape::kSmallest, true).max_payload();

  // Without a ring.
  std::list<std::string> unacknowledged;
  std::list<std::string> inbox;
  uint32_t unreported = 0;  // Records that were delivered since the peer was last told.
  bool peer_offers_ring = false;

  // For the budget.
  uint32_t activity = 0;  // A count of records that fades.
  uint32_t records_at_review = 0;
  uint32_t records_at_look = 0;
  std::list<VerbsLink*>::iterator place;  // Among those that are waiting, or open.

  // For closing.
  uint32_t ready_pass = 0;
  uint16_t epoch = 0;
  bool heard_stop = false;
  bool heard_done = false;
  std::optional<Clock::time_point> closing_since;
  std::list<PendingRead> reads_after_closing;

  uint64_t remote_address = 0;
  uint32_t remote_key = 0;

  Owned<ibv_mr> region;                 // Null unless it has a ring.
  std::vector<Connection> connections;  // Never resized once made.
  std::vector<Rail*> rails;             // Of the connections.
  std::list<PendingRead> reads;
};

}  // namespace ingot::verbs
