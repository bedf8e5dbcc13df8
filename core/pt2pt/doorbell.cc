#include "core/pt2pt/doorbell.h"

#include <unistd.h>

#include <string>

namespace ingot {

Doorbell::Doorbell(Word& word, platform::FdPair pipe) : word_(word), pipe_(std::move(pipe)) {
  platform::SetNonBlocking(pipe_.first.get());
}

int Doorbell::Arm() {
  Disarm();
  armed_at_ = word_.fetch_add(1, std::memory_order_relaxed) / kOneRing;
  // Orders the count before the caller's last look; pairs with the fence in Ring.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return pipe_.first.get();
}

void Doorbell::Disarm() {
  for (uint64_t seen = word_.load(std::memory_order_relaxed); armed_at_;) {
    const bool rung = seen / kOneRing != *armed_at_;
    if (rung) ++bytes_owed_;
    if (rung || word_.compare_exchange_weak(seen, seen - 1, std::memory_order_relaxed))
      armed_at_.reset();
  }
  // A byte that the ringer has yet to write ends the next sleep, and is taken then.
  for (char byte = 0; bytes_owed_ > 0 && read(pipe_.first.get(), &byte, 1) == 1;) --bytes_owed_;
}

void Doorbell::WakeAll() const {
  for (uint64_t seen = word_.load(std::memory_order_relaxed); seen % kOneRing != 0;) {
    if (word_.compare_exchange_weak(seen, (seen / kOneRing + 1) * kOneRing,
                                    std::memory_order_relaxed))
      return platform::WriteAll(pipe_.second.get(), std::string(seen % kOneRing, '!'))
          .IgnoreError();
  }
}

}  // namespace ingot
