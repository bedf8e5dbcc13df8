// The engine's state for one rank that it has talked to. Other ranks cost a null pointer.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "core/engine/records.h"
#include "core/engine/request.h"
#include "transports/selected.h"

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

  // After a move to another transport.
  struct Detour {
    Remains remains;
    bool announced = false;
    TransportHost::Broken reason{};  // To warn of, once the peer has answered.
  };

  // Sending. The first line is all that a small send touches.
  Link* link = nullptr;      // Null until this rank first sends.
  int64_t quick_limit = -1;  // The largest message that is one record, and gone once pushed.
  int64_t allowance = 0;
  RequestList sends;  // Whose envelope or eager payload waits for room.
  uint64_t messages = 0;
  uint64_t bytes = 0;
  Route route = 0;
  bool peekable = false;  // It is worth spinning on its link alone.
  bool backlogged = false;
  bool starved = false;  // Its grant waits until there is memory to spare.
  int rank = 0;

  // Receiving: the eager message that More records continue goes to one of these.
  Request* filling = nullptr;
  Message* storing = nullptr;
  int64_t until_grant = 0;

  int offers = 0;  // To it, and not yet settled.
  int64_t grant_size = 0;
  int64_t eager_limit = 0;
  size_t max_record = 0;
  std::vector<ControlRecord> controls;
  std::list<Stream> streams;
  // Done but for records that have not left. They complete only then, or the peer would have to
  // wait for this rank's next MPI call.
  RequestList leaving;

  uint32_t other_records = 0;  // With `messages`, it adds up to the records that were published.
  Failure loss = Failure::kNone;
  std::unique_ptr<Detour> detour;
};

}  // namespace ingot
