// The shared memory that carries records from one rank to another: these words, then the ring.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/base/job.h"
#include "core/ring/ring.h"

namespace ingot::shm {

// Each word has two lines to itself, as processors fetch lines in pairs.
struct Segment {
  std::byte* ring() { return reinterpret_cast<std::byte*>(this + 1); }

  // Set by the end that is about to sleep. The other end clears it, and writes to the socket.
  alignas(2 * ring::kLine) std::atomic<uint32_t> receiver_sleeps;
  alignas(2 * ring::kLine) std::atomic<uint32_t> sender_sleeps;
  alignas(2 * ring::kLine) std::atomic<ring::Position> credit;
  // The last share of a large message that was taken, of those that this ring's writer asks for.
  alignas(2 * ring::kLine) std::atomic<uint64_t> share;
};

// Sent with the segment's descriptor. The sender makes the segment, so it can write at once,
// and two ranks that connect at the same time have no tie to break.
struct Offer {
  Hello hello;
  uint32_t ring_bytes;
  uint32_t remote_fence;  // Sleepers use platform::RemoteFence; else both ends fence.
};

struct ShmAddress {
  uint64_t host_id;
  uint64_t socket;  // Random; the listener's name is made from it.
  uint32_t user;
  uint32_t remote_fence;
};

}  // namespace ingot::shm
