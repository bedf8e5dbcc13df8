// The locks on one rank's part of a window. They lie in memory that its node shares, so a
// neighbour takes them by itself; for other ranks, the owner takes them.
#pragma once

#include <sched.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdint>

#include "core/base/clock.h"
#include "platform/memory.h"

namespace ingot::rma {

// Zeroed memory is an unlocked one.
struct alignas(128) Locks {
  // Orders this epoch's accesses before the next holder's; pairs with LockAttempt::Try.
  void Release(bool exclusive) { holders.fetch_add(exclusive ? 1 : -1, std::memory_order_release); }

  std::atomic<int32_t> holders;         // -1 for an exclusive one.
  std::atomic<int64_t> oldest_attempt;  // When it began to wait, by the node's clock; 0 for none.
  alignas(64) std::atomic<pid_t> accumulating;
};

// One attempt to start an epoch. Newer attempts give way to the oldest, so that a stream of shared
// locks starves nobody. They cannot do so for good, as a holder may be waiting for one of them. So
// they give way during the first half of each doubling of the oldest one's age: those pauses soon
// outlast any epoch, and between them the newer attempts get as much time again.
class LockAttempt {
 public:
  LockAttempt(Locks& locks, bool exclusive) : locks_(locks), exclusive_(exclusive) {}
  LockAttempt(const LockAttempt&) = delete;
  ~LockAttempt() {
    if (since_ != 0)
      locks_.oldest_attempt.compare_exchange_strong(since_, 0, std::memory_order_relaxed);
  }

  bool Try() {
    int64_t oldest = locks_.oldest_attempt.load(std::memory_order_relaxed);
    const bool first = oldest == 0 || (since_ != 0 && since_ <= oldest);
    if ((first || !IsTurnOf(oldest)) && Take()) return true;
    if (since_ == 0) since_ = Now();
    if (first && oldest != since_)
      locks_.oldest_attempt.compare_exchange_strong(oldest, since_, std::memory_order_relaxed);
    return false;
  }
  // Whether Try could fail only because it gives way.
  bool IsFree() const { return Admits(locks_.holders.load(std::memory_order_relaxed)); }

 private:
  bool Admits(int32_t holders) const { return exclusive_ ? holders == 0 : holders >= 0; }
  static int64_t Now() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }
  static bool IsTurnOf(int64_t since) {
    const uint64_t age_ms = (Now() - since) / 1'000'000;
    return (age_ms & std::bit_floor(age_ms) / 2) == 0;
  }

  bool Take() {
    for (int32_t seen = locks_.holders.load(std::memory_order_relaxed); Admits(seen);) {
      // Pairs with Locks::Release.
      if (locks_.holders.compare_exchange_weak(seen, exclusive_ ? -1 : seen + 1,
                                               std::memory_order_acquire))
        return true;
    }
    return false;
  }

  Locks& locks_;
  bool exclusive_;
  int64_t since_ = 0;
};

// Makes an accumulate atomic. Its holder waits for nothing, so others may spin.
class Accumulating {
 public:
  // In a job that outlives its ranks this is the process's id, so that its death can be seen.
  static inline pid_t own_mark = -1;

  explicit Accumulating(Locks& locks) : holder_(locks.accumulating) {
    pid_t seen = 0;
    // Pairs with the releasing store below.
    for (int tries = 1; !holder_.compare_exchange_weak(seen, own_mark, std::memory_order_acquire);
         ++tries) {
      tries % 64 == 0 ? void(sched_yield()) : platform::Pause();
      if (tries % 4096 != 0 || seen <= 0 || kill(seen, 0) == 0 || errno != ESRCH) seen = 0;
    }
  }
  Accumulating(const Accumulating&) = delete;
  ~Accumulating() { holder_.store(0, std::memory_order_release); }

 private:
  std::atomic<pid_t>& holder_;
};

}  // namespace ingot::rma
