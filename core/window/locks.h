// The locks on one rank's part of a window. They lie in memory that its node shares, so a
// neighbour takes them by itself; for other ranks, the owner takes them.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>

#include "core/base/clock.h"
#include "platform/memory.h"

namespace ingot::rma {

// Zeroed memory is an unlocked one.
struct alignas(128) Locks {
  // Orders this epoch's accesses before the next holder's; pairs with Claim::Try.
  void Release(bool exclusive) { holders.fetch_add(exclusive ? 1 : -1, std::memory_order_release); }

  std::atomic<int32_t> holders;  // -1 for an exclusive one.
  std::atomic<int32_t> waiting;
  std::atomic<bool> accumulating;
};

// One attempt to start an epoch. It first lets those go ahead that wait already, so that a rank
// that locks in a loop starves nobody; but only briefly, as they may be waiting for it.
class Claim {
 public:
  Claim(Locks& locks, bool exclusive) : locks_(locks), exclusive_(exclusive) {
    if (locks.waiting.load(std::memory_order_relaxed) != 0)
      polite_until_ = Clock::now() + std::chrono::microseconds(200);
  }
  Claim(const Claim&) = delete;
  ~Claim() {
    if (counted_) locks_.waiting.fetch_sub(1, std::memory_order_relaxed);
  }

  bool Try() {
    if (polite_until_ != Clock::time_point() &&
        locks_.waiting.load(std::memory_order_relaxed) != 0 && Clock::now() < polite_until_)
      return false;
    polite_until_ = {};
    for (int32_t seen = locks_.holders.load(std::memory_order_relaxed);
         exclusive_ ? seen == 0 : seen >= 0;) {
      // Pairs with Locks::Release.
      if (locks_.holders.compare_exchange_weak(seen, exclusive_ ? -1 : seen + 1,
                                               std::memory_order_acquire))
        return true;
    }
    if (!std::exchange(counted_, true)) locks_.waiting.fetch_add(1, std::memory_order_relaxed);
    return false;
  }

 private:
  Locks& locks_;
  bool exclusive_;
  bool counted_ = false;
  Clock::time_point polite_until_;
};

// Makes an accumulate atomic. Its holder waits for nothing, so others may spin.
class Accumulating {
 public:
  explicit Accumulating(Locks& locks) : flag_(locks.accumulating) {
    // Pairs with the releasing store below.
    for (int tries = 1; flag_.exchange(true, std::memory_order_acquire); ++tries)
      tries % 64 == 0 ? void(sched_yield()) : platform::Pause();
  }
  Accumulating(const Accumulating&) = delete;
  ~Accumulating() { flag_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& flag_;
};

}  // namespace ingot::rma
