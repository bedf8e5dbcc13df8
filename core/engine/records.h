// What engines say to each other. Each structure starts a record; some are followed by payload.
//
//   Small message:   Eager, then More until it is whole.
//   Large message:   Offer. Once it is matched, the receiver reads part or all of it and answers
//                    Settled, and asks for the rest with Clear. The sender answers that with a
//                    write and Written, or with Data records.
//   On a device:     Offer. Unless it can read the data, the receiver answers Relay: see relay.h.
//   Flow control:    Eager messages spend an allowance, which the receiver renews with Grant while
//                    it has memory to spare. With none left, every message goes by Offer.
//   Failover:        On the new transport, Replayed wraps each record that the old one may have
//   lost.
#pragma once

#include <cstdint>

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
    return context == message.context && (source == message.source || source == MPI_ANY_SOURCE) &&
           (tag == message.tag || tag == MPI_ANY_TAG);
  }

  uint64_t context;
  int32_t source;
  int32_t tag;
};

// Contexts with one of these bits belong to no communicator.
inline constexpr uint64_t kRelayContexts = uint64_t{1} << 63;
inline constexpr uint64_t kMeetingContexts = uint64_t{1} << 62;
inline constexpr uint64_t kIntroductionContexts = uint64_t{1} << 61;

enum class Kind : uint32_t {
  kEager = 1,
  kMore,
  kOffer,
  kClear,
  kData,
  kWritten,
  kSettled,
  kGrant,
  kCancel,
  kCancelled,
  kRelay,
  kReplayed,

};

struct EagerRecord {
  Kind kind;
  uint32_t total;
  Envelope envelope;
};
static_assert(sizeof(EagerRecord) == 24, "32 bytes of payload share a line with the ring's word");

struct MoreRecord {
  Kind kind;
  uint32_t unused;
};

// Followed by a whole record, or by nothing.
struct ReplayedRecord {
  Kind kind;
  uint32_t number;
};

struct OfferRecord {
  Kind kind;
  uint8_t contiguous;
  uint8_t exposed;
  uint8_t relays;     // The sender has an accelerator linked, and so understands Relay.
  uint8_t on_device;  // Its data is on a device, or it has only a failure to tell.
  Envelope envelope;
  uint64_t total;
  uint64_t send_id;
  Region region;
};

struct DataRecord {
  Kind kind;
  uint32_t unused;
  uint64_t receive_id;
  uint64_t offset;
};

// Every other kind. Each uses the fields that it needs.
struct ControlRecord {
  Kind kind;
  uint32_t exposed;  // Clear: `region` is the receive buffer. Settled: the bytes were read. Relay:
                     // a ticket follows.
  uint64_t send_id;
  uint64_t receive_id;
  uint64_t offset;
  uint64_t bytes;
  union {
    Region region{};
    Envelope envelope;  // Cancel.
  };
};

// What an eager message costs besides its payload: about what a receiver spends to keep it.
inline constexpr int64_t kMessageOverhead = 128;

}  // namespace ingot
