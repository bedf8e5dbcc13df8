// Records and bulk data on a byte stream. Each is a Frame and then its bytes; a record is padded
// to 8 bytes, and bulk data goes between the socket and its buffers with no copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "transports/transport.h"

namespace ingot::tcp {

inline constexpr size_t kLargestRecord = 32768;

struct Frame {
  enum Kind : uint32_t { kRecord = 0x7ec0, kBulk };

  Kind kind;
  uint32_t length;
};

// What follows a Frame of kind kBulk, and precedes the data.
struct BulkTarget {
  uint64_t region;
  uint64_t offset;
  uint64_t bytes;
};

// The buffers that peers may write to, by a number that means nothing elsewhere.
struct ExposedBuffer {
  int peer;
  std::span<std::byte> bytes;
};
using ExposedBuffers = std::map<uint64_t, ExposedBuffer>;

class Outgoing {
 public:
  std::byte* Reserve(size_t bytes);
  void Publish(size_t bytes);
  void AppendBulk(const Transfer& transfer);

  bool empty() const { return sent_ == filled_ && bulk_.empty(); }
  bool IsAtMost(size_t bytes) const { return filled_ - sent_ <= bytes && bulk_.empty(); }

  // Gives the socket all that it takes, in as few calls as can be.
  absl::Status SendTo(int socket, bool hold, std::vector<TransportHost::Finished>& finished);

 private:
  struct Bulk {
    size_t after;  // How much of `staged_` precedes it in the stream.
    Bytes unsent;
    uint64_t cookie;
  };

  std::byte* Stage(size_t bytes);
  void Advance(size_t bytes, std::vector<TransportHost::Finished>& finished);

  std::vector<std::byte> staged_;
  size_t sent_ = 0;
  size_t filled_ = 0;
  std::list<Bulk> bulk_;
};

class Incoming {
 public:
  // Where the next bytes of the stream belong: in a user's buffer, or in `scratch`, which all
  // links share. It must hold two of the largest records.
  std::span<std::byte> NextRoom(std::span<std::byte> scratch, bool bulk_expected) const;

  // Takes the `bytes` that were put there. False if the stream is malformed.
  bool Absorb(size_t bytes, std::span<std::byte> scratch, int peer, const ExposedBuffers& exposed,
              absl::FunctionRef<void(Bytes)> deliver);

 private:
  std::vector<std::byte> partial_;  // The start of a frame that has not all arrived.
  std::span<std::byte> unfilled_;   // The rest of the bulk data that is arriving.
};

}  // namespace ingot::tcp
