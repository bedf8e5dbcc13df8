// The places in a program that call MPI. A call that comes through Fortran's bindings, another ABI
// or a PMPI tool belongs to the place that called those.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/diagnostics/profile/part.h"

namespace ingot::profile {

class CallSites {
 public:
  struct Site {
    const char* function;
    const void* return_address;
    // For a wrapper: how far above its callee's frame its own return address lies, in words.
    int onward = -1;
    int32_t number = 0;
    bool sends = false;
    std::string caller;
    uint64_t address = 0;
    Tally tally;  // Its time is in ticks.
  };

  [[gnu::no_sanitize_address]] Site& Find(const char* function, const void* return_address,
                                          const void* frame) {
    for (auto* stack = static_cast<const void* const*>(frame);;) {
      Site*& recent = recent_[reinterpret_cast<uintptr_t>(return_address) % recent_.size()];
      if (recent == nullptr || recent->return_address != return_address ||
          recent->function != function) [[unlikely]]
        recent = &FindSlowly(function, return_address, stack);
      if (recent->onward < 0) return *recent;
      stack += recent->onward;
      return_address = *stack++;
    }
  }
  std::deque<Site>& all() { return all_; }
  const std::deque<Site>& all() const { return all_; }

 private:
  Site& FindSlowly(const char* function, const void* return_address, const void* const* stack);

  std::array<Site*, 2048> recent_{};
  absl::flat_hash_map<std::pair<const char*, const void*>, Site*> index_;
  std::deque<Site> all_;
};

}  // namespace ingot::profile
