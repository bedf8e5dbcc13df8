// A worker's state for one rank that it has talked to. Other ranks cost a null pointer.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/clock.h"
#include "core/pt2pt/records.h"
#include "core/pt2pt/request.h"

namespace ingot {

struct Peer {
  // Part of a rendezvous message that goes in Data records.
  struct Stream {
    uint64_t send_id;
    uint64_t receive_id;
    uint64_t begin;
    uint64_t offset;
    uint64_t end;
  };

  // The sends of one context that flow control holds back, oldest first.
  struct Held {
    RequestList sends;
    HeldTags tags;
    uint64_t pulled = 0;  // So many may go, as the receiver has asked for them.
    bool announced = false;
  };

  // After a move to another transport.
  struct Failover {
    Unacknowledged unacknowledged;
    bool announced = false;
    TransportHost::Broken reason{};  // To warn of, once the peer has answered.
  };

  // Decides how large a message may go with no request, for whenever one of the causes changes.
  void ReviewImmediateLimit() {
    const bool ordinary = loss == Failure::kNone && failover == nullptr && held.empty();
    immediate_limit = ordinary ? largest_immediate : -1;
  }

  // Sending. The first cache line is all that a small send touches.
  Link* link = nullptr;  // Null until this rank first sends.
  int64_t immediate_limit = -1;
  int64_t credits = 0;  // In bytes of eager messages.
  RequestList sends;    // Whose envelope or eager payload waits for room.
  uint64_t messages = 0;
  uint64_t bytes = 0;
  Route route = 0;
  bool backlogged = false;
  bool starved = false;  // Its credits wait until there is memory to spare.
  int rank = 0;

  // Receiving. A Fragment continues the message of `filling` or of `storing`.
  Link* spin_link = nullptr;  // Its link, if a receive may spin on that alone.
  Peer* next_spun = nullptr;
  int64_t until_credit = 0;
  Request* filling = nullptr;
  Message* storing = nullptr;

  int open_rts = 0;          // Sent to it, and not yet finished.
  int64_t credit_batch = 0;  // A quarter of all its credits.
  int64_t eager_limit = 0;
  int64_t largest_immediate = -1;  // Of messages that are one record, and gone once pushed.
  size_t max_record = 0;
  std::vector<ControlRecord> controls;
  size_t controls_sent = 0;
  std::list<Stream> streams;
  std::map<ContextId, Held> held;
  // Done but for records that have not left. They complete only then, or the peer would have to
  // wait for this rank's next MPI call.
  RequestList leaving;

  // By their sends' ids: its latest RTS, and the latest whose region has gone with its transport.
  uint64_t last_rts = 0;
  uint64_t last_stale_rts = 0;
  uint64_t bytes_read = 0;     // By it, where there are rails. They are among `bytes`.
  uint32_t other_records = 0;  // With `messages`, it adds up to the records that were published.
  Failure loss = Failure::kNone;
  bool said_bye = false;
  std::optional<Clock::time_point> heard_bye;
  std::unique_ptr<Failover> failover;
};

}  // namespace ingot
