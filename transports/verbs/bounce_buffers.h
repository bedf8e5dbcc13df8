// Registered memory through which small reads and writes pass. Copying them is far cheaper than
// registering a page of the program's for each.
#pragma once

#include <vector>

#include "transports/verbs/registration_cache.h"

namespace ingot::verbs {

class BounceBuffers {
 public:
  static constexpr size_t kBytes = 2048;

  bool all_taken() const { return memory_.data() != nullptr && idle_.empty(); }

  // Null if the buffers cannot be registered on those rails. The cache takes the result back.
  Registration* Register(RegistrationCache& cache, std::span<Rail* const> rails) {
    if (memory_.data() == nullptr) {
      auto memory = platform::Mapping::Private(kCount * kBytes);
      if (!memory.ok()) return nullptr;
      memory_ = *std::move(memory);
      for (size_t i = 0; i < kCount; ++i) idle_.push_back(memory_.data() + i * kBytes);
    }
    Registration* registration = cache.Acquire(memory_.data(), memory_.size(), Use::kWindow, rails);
    // One user stays, and keeps it registered.
    if (registration != nullptr && !std::exchange(held_, true)) ++registration->users;
    return registration;
  }

  std::byte* Take() {
    std::byte* buffer = idle_.back();
    idle_.pop_back();
    return buffer;
  }
  void Return(std::byte* buffer) { idle_.push_back(buffer); }

 private:
  static constexpr size_t kCount = 64;

  platform::Mapping memory_;
  std::vector<std::byte*> idle_;
  bool held_ = false;
};

}  // namespace ingot::verbs
