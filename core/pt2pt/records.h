// What workers say to each other. Each structure starts a record; some are followed by payload.
//
//   Eager:         Eager, then Fragments until the message is whole.
//   Rendezvous:    Rts. Once it is matched, the receiver reads part or all of the data and answers
//                  Fin, and asks for the rest with Cts. The sender answers that with a write and
//                  PutFin, or with Data records. A small synchronous message travels with its Rts.
//   On a device:   Rts. Unless it can read the data, the receiver answers Pipeline.
//   Flow control:  Credit, Holding and Pull: see flow_control.h.
//   Failover:      On the new transport, Replayed wraps each record that the old one may have lost.
//   Revocation:    Revoke names a communicator, by its context in `send_id` and its members' hash.
//   Between jobs:  A process that finalizes says Bye, and waits to hear the same.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/pt2pt/context_id.h"
#include "mpi.h"
#include "transports/transport.h"

namespace ingot {

// What a receive selects by. `source` is a rank in the communicator that `context` names.
struct Envelope {
  bool operator==(const Envelope&) const = default;

  // A copy for the fast path. One wide load of fields that were just stored singly has to wait
  // for all earlier stores, and among those are cache misses on the ring.
  Envelope ByField() const { return {context, source, tag}; }

  // For a receive's envelope, which may hold wildcards.
  [[gnu::always_inline]] bool Selects(const Envelope& message) const {
    return context == message.context &&
           (__builtin_expect(source == message.source, 1) != 0 || source == MPI_ANY_SOURCE) &&
           (__builtin_expect(tag == message.tag, 1) != 0 || tag == MPI_ANY_TAG);
  }

  ContextId context;
  int32_t source;
  int32_t tag;
};

enum class Kind : uint32_t {
  kEager = 1,
  kFragment,
  kRts,
  kCts,
  kData,
  kPutFin,
  kFin,
  kCancel,
  kCancelled,
  kAbort,  // The sender has given up a rendezvous, and may be changing its buffer.
  kPipeline,
  kCredit,
  kHolding,
  kPull,
  kReplayed,
  kRevoke,
  kBye,
};

struct EagerRecord {
  Kind kind;
  uint32_t total;
  Envelope envelope;
};
static_assert(sizeof(EagerRecord) == 24, "32 bytes of payload share a line with the ring's word");

struct FragmentRecord {
  Kind kind;
  uint32_t unused;
};

// Followed by a whole record, or by nothing.
struct ReplayedRecord {
  Kind kind;
  uint32_t number;
};

struct RtsRecord {
  Kind kind;
  uint8_t contiguous : 1;
  uint8_t registered : 1;  // `region` is the send buffer.
  uint8_t pipelines : 1;   // The sender has an accelerator linked, and so understands Pipeline.
  uint8_t on_device : 1;   // Its data is on a device, or it has only a failure to tell.
  uint8_t carries : 1;     // The data follows, in place of `region`, and only Fin is awaited.
  uint8_t unused;
  uint16_t error;  // If not MPI_SUCCESS, the receive fails with this class, and gets no data.
  Envelope envelope;
  uint64_t total;
  uint64_t send_id;
  Region region;
};

inline constexpr size_t kRtsBeforeData = offsetof(RtsRecord, region);

struct DataRecord {
  Kind kind;
  uint32_t unused;
  uint64_t receive_id;
  uint64_t offset;
};

// The tags of the sends that are held in one context. With none held, the range is empty.
struct HeldTags {
  bool Covers(int tag) const { return tag == MPI_ANY_TAG || (lowest <= tag && tag <= highest); }

  ContextId context;
  int32_t lowest;
  int32_t highest;
};

// Every other kind. Each uses the fields that it needs.
struct ControlRecord {
  enum Flag : uint32_t {
    kRegistered = 1,  // In Cts: `region` is the receive buffer.
    kShared = 2,      // In Cts: the receiver moves these bytes itself if it gets to them first.
    kRead = 4,        // In Fin: the receiver has read these bytes.
    kTicket = 8,      // In Pipeline: a ticket for the receive buffer follows.
  };

  // Only Cts has a region, and without one a record fits in a cache line.
  size_t size() const {
    return kind == Kind::kCts ? sizeof *this : offsetof(ControlRecord, held) + sizeof held;
  }

  Kind kind;
  uint32_t flags;
  uint64_t send_id;
  uint64_t receive_id;
  uint64_t offset;
  uint64_t bytes;  // In Pull, a number of messages; in Abort, an error class.
  union {
    Region region{};
    HeldTags held;  // In Holding and Pull.
  };
};

// What an eager message costs besides its payload: about what a receiver spends to keep it.
inline constexpr int64_t kMessageOverhead = 128;

}  // namespace ingot
