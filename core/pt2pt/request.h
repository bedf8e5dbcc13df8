// A send or receive in progress, and a message that no receive has claimed yet.
#pragma once

#include <cstdint>
#include <memory>

#include "core/base/failure.h"
#include "core/base/list.h"
#include "core/datatype/buffer.h"
#include "core/pt2pt/records.h"

namespace ingot {

struct Peer;

// Work that goes on when all of its requests have completed.
class Task {
 public:
  virtual void Resume() = 0;

  int unfinished = 0;

 protected:
  ~Task() = default;
};

// The caller fills the first group of fields, and keeps the request in place until it is done.
struct Request {
  enum class Stage : uint8_t {
    kPosted,  // A receive with no message yet, in the matcher's list or in its index.
    kIndexed,
    kQueued,  // A send whose envelope has not left. Flow control may hold it, and release it.
    kHeld,
    kReleased,
    kAwaitingReceiver,  // Its RTS has left.
    kMoving,
    kDone,
    kReceivedWhole,  // Done, and known to have neither failed nor been truncated.
  };

  static constexpr int kAnyone = -1;
  static constexpr int kNobody = -2;  // For a receive that waits in the background for good.

  bool done() const { return stage >= Stage::kDone; }
  static uint64_t CapacityOf(const Buffer& buffer) {
    return buffer.contiguous() && buffer.type->layout.offset == 0 ? buffer.bytes() + 1 : 0;
  }
  // Forgets how it last ended.
  void Reset() {
    cancelled = false;
    failure = Failure::kNone;
  }
  bool failed() const { return failure != Failure::kNone; }
  void ThrowIfFailed() const {
    if (failed()) ThrowIf(failure);
  }
  // For a receive that is done.
  uint64_t received() const { return std::min<uint64_t>(total, buffer.bytes()); }
  bool truncated() const { return total > static_cast<uint64_t>(buffer.bytes()); }
  // Stores part of a message. A failure is this request's to report.
  void Deposit(const std::byte* data, uint64_t offset, uint64_t bytes) {
    const auto unpack = [&] {
      Unpack(data, static_cast<int64_t>(offset), static_cast<int64_t>(bytes), buffer);
    };
    buffer.on_device() ? Attempt(failure, unpack) : unpack();
  }

  Buffer buffer;
  Envelope envelope;  // Once a receive is matched, the message's own.
  Task* owner = nullptr;
  // The rank of the job that a receive waits for. It plays no part in matching.
  int from = kAnyone;
  bool synchronous = false;
  // A receive from any source that is not marked so outlasts a failure, which the program may
  // acknowledge.
  bool fails_with_any = false;

  Stage stage = Stage::kDone;
  bool cancelled = false;
  Failure failure = Failure::kNone;
  // A message of fewer bytes than this can be copied straight to the buffer's address.
  uint64_t capacity = 0;
  uint64_t total;   // The size of the message.
  uint64_t moved;   // Of an eager message.
  uint64_t number;  // Its order while it is indexed; later the id of its rendezvous.
  Peer* peer;
  ListLinks<Request> links;
};

inline ListLinks<Request>& LinksOf(Request& request) { return request.links; }
using RequestList = List<Request, LinksOf>;

// It is followed in memory by its payload, or by its RtsRecord and any data that came with that.
struct Message {
  // One for each way that a receive can select it: exactly, or with either wildcard, or both.
  static constexpr int kPatterns = 4;

  struct Free {
    void operator()(Message* message) const { operator delete(message); }
  };
  using Owner = std::unique_ptr<Message, Free>;

  static Owner New(const Envelope& envelope, Peer* peer, uint64_t total, size_t body_bytes,
                   bool is_rts) {
    return Owner(new (operator new(sizeof(Message) + body_bytes))
                     Message{envelope, peer, total, 0, static_cast<uint32_t>(body_bytes), is_rts});
  }
  std::byte* body() { return reinterpret_cast<std::byte*>(this + 1); }
  RtsRecord& rts() { return *reinterpret_cast<RtsRecord*>(this + 1); }
  int64_t cost() const { return kMessageOverhead + body_bytes; }

  Envelope envelope;
  Peer* peer;
  uint64_t total;
  uint32_t arrived;
  uint32_t body_bytes;
  bool is_rts;
  bool indexed;
  ListLinks<Message> links[kPatterns];
};
static_assert(sizeof(Message) <= kMessageOverhead);

}  // namespace ingot
