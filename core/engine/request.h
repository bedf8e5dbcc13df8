// A send or receive in progress, and a message that no receive has claimed yet.
#pragma once

#include <cstdint>
#include <memory>

#include "core/base/failure.h"
#include "core/base/list.h"
#include "core/datatype/buffer.h"
#include "core/engine/records.h"

namespace ingot {

struct Peer;

// Work that goes on when all of its requests have completed.
class Task {
 public:
  virtual void Resume() = 0;
  // Whether it cannot finish without that rank, whichever its requests are for.
  virtual bool Concerns(int /*rank*/) const { return false; }

  int unfinished = 0;

 protected:
  ~Task() = default;
};

// The caller fills the first group of fields, and keeps the request in place until it is done.
struct Request {
  // kFitted is done too: a receive that came by Engine::Post has its whole message, with no
  // failure.
  enum class Stage : uint8_t { kPosted, kIndexed, kQueued, kOffered, kMoving, kDone, kFitted };

  static constexpr int kAnyone = -1;
  static constexpr int kNobody = -2;  // For a receive that waits in the background for good.

  bool done() const { return stage >= Stage::kDone; }
  // Forgets how it last ended.
  void Reset() {
    cancelled = false;
    plain_room = -1;
    failure = Failure::kNone;
  }
  bool failed() const { return failure != Failure::kNone; }
  void ThrowIfFailed() const {
    if (failed()) ThrowIf(failure);
  }
  // For a receive that is done.
  uint64_t received() const { return std::min<uint64_t>(total, buffer.bytes()); }
  bool truncated() const { return total > static_cast<uint64_t>(buffer.bytes()); }

  Buffer buffer;
  Envelope envelope;  // Once a receive is matched, the message's own.
  Task* owner = nullptr;
  int from =
      kAnyone;  // The rank of the job that a receive waits for. It plays no part in matching.
  bool synchronous = false;

  Stage stage = Stage::kDone;
  bool cancelled = false;
  Failure failure = Failure::kNone;
  int64_t plain_room = -1;  // The buffer's size, if it came by Engine::Post.
  uint64_t total;           // The size of the message.
  uint64_t moved;           // Of an eager message.
  uint64_t number;          // Its order while it is indexed; later the id of its rendezvous.
  Peer* peer;
  ListLinks<Request> links;
};

inline ListLinks<Request>& LinksOf(Request& request) { return request.links; }
using RequestList = List<Request, LinksOf>;

// It is followed in memory by its payload, or by its OfferRecord.
struct Message {
  // One for each way that a receive can select it: exactly, or with either wildcard, or both.
  static constexpr int kPatterns = 4;

  struct Free {
    void operator()(Message* message) const { operator delete(message); }
  };
  using Owner = std::unique_ptr<Message, Free>;

  static Owner New(const Envelope& envelope, Peer* peer, uint64_t total, bool offered) {
    const size_t bytes = sizeof(Message) + (offered ? sizeof(OfferRecord) : total);
    return Owner(new (operator new(bytes)) Message{envelope, peer, total, 0, offered});
  }
  std::byte* body() { return reinterpret_cast<std::byte*>(this + 1); }
  int64_t cost() const {
    return kMessageOverhead + static_cast<int64_t>(offered ? sizeof(OfferRecord) : total);
  }

  Envelope envelope;
  Peer* peer;
  uint64_t total;
  uint32_t arrived;
  bool offered;
  bool indexed;
  ListLinks<Message> links[kPatterns];
};
static_assert(sizeof(Message) <= kMessageOverhead);

}  // namespace ingot
