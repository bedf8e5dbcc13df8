// Wakes workers that sleep on a change in memory, of which no transport would tell them. They may
// be in several processes, if the word and the pipe are shared.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "platform/handles.h"

namespace ingot {

class Doorbell {
 public:
  // The high half counts the rings, and the low half those who sleep. A ring writes a byte for each
  // sleeper, and each takes its own byte, so the pipe is empty again once all are awake.
  using Word = std::atomic<uint64_t>;

  Doorbell(Word& word, platform::FdPair pipe);

  // Any thread may call it, after a change that someone may be waiting for.
  void Ring() const {
    // Orders the change before the look at the word; pairs with the fence in Arm.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (word_.load(std::memory_order_relaxed) % kOneRing != 0) WakeAll();
  }

  // Returns the descriptor to sleep on, after a last look at the memory.
  int Arm();
  void Disarm();

 private:
  static constexpr uint64_t kOneRing = uint64_t{1} << 32;

  void WakeAll() const;

  Word& word_;
  platform::FdPair pipe_;
  std::optional<uint64_t> armed_at_;  // The number of rings by then.
  int bytes_owed_ = 0;
};

}  // namespace ingot
