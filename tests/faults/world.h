// What the ranks of a simulation share. Only the rank whose turn it is runs, and one seeded
// generator makes every choice, so a seed always gives the same run.
#pragma once

#include <sched.h>

#include <atomic>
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

  uint32_t sent, delivered, credited;
  uint64_t stalled_until;
  uint64_t breaks_at;  // From then on nothing arrives.
  Slot slots[kSlots];
};

// Zeroed memory is one at its start.
struct World {
  uint64_t Below(uint64_t bound) {
    uint64_t mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return (mixed ^ mixed >> 32) % bound;
  }
  void Note(uint64_t event) { history = (history ^ event ^ now << 20) * 0x100000001b3; }

  void AwaitTurn(int rank) const {
    while (turn.load(std::memory_order_acquire) != rank) sched_yield();
  }
  void PassTurn(int rank) {
    ++now;
    if (finished == kRanks || Below(4) != 0) return;
    turn.store(static_cast<int>(Below(kRanks)), std::memory_order_release);
    AwaitTurn(rank);
  }

  std::atomic<int> turn;
  uint64_t state, now, history;
  int finished, surrenders, resent;
  int processes[kRanks];
  bool gone[kRanks];
  Channel channels[2][kRanks][kRanks];  // By transport, sender and receiver.
};

// Null outside a simulation.
inline World* world = nullptr;

}  // namespace ingot::test
