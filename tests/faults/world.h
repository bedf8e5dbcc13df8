// What the ranks of a simulation share. They are all in one process, and one seeded generator makes
// every choice, so a seed always gives the same run.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ingot::test {

inline constexpr int kRanks = 3;

struct Channel {
  static constexpr uint32_t kSlots = 8;
  static constexpr size_t kLargest = 1024;

  struct Slot {
    uint64_t due;
    size_t bytes;
    alignas(8) std::byte data[kLargest];
  };

  uint32_t sent = 0, delivered = 0, credited = 0;
  uint64_t stalled_until = 0;
  uint64_t breaks_at = UINT64_MAX;  // From then on nothing arrives.
  Slot slots[kSlots] = {};
};

struct World {
  uint64_t Below(uint64_t bound) {
    uint64_t mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return (mixed ^ mixed >> 32) % bound;
  }
  void Note(uint64_t event) { history = (history ^ event ^ now << 20) * 0x100000001b3; }
  // Of the first transport, in both directions.
  void BreakAt(int a, int b, uint64_t time) {
    channels[1][a][b].breaks_at = channels[1][b][a].breaks_at = time;
  }

  uint64_t state = 0, now = 0, history = 0;
  int failovers = 0, resent = 0;
  Channel channels[2][kRanks][kRanks];  // By transport, sender and receiver.
};

// Null outside a simulation.
inline World* world = nullptr;

}  // namespace ingot::test
