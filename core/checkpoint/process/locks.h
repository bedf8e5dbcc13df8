// A recursive, error-checking or robust mutex, and a write lock, know their owner by its thread's
// id, which a restart changes. So a process is saved only while none of those is held.
#pragma once

#include <ucontext.h>

#include "core/checkpoint/process/writer.h"

namespace ingot::image {

// Whether it may have read its id, and be about to put that in a lock.
bool IsTakingLock(const ucontext_t& frame, const ThreadState& thread);

// Finds them by what they look like, which is enough to refuse a save but not to mend them.
class LockFinder {
 public:
  // `memory` is /proc/self/mem.
  LockFinder(Writer& writer, int memory);

  // Fails the writer if one is in that page, whose contents may be a copy.
  void Examine(uint64_t address, const void* page) const;

 private:
  bool IsHeld(uint64_t owner_address, int32_t id) const;

  Writer& writer_;
  int memory_;
  uint32_t lowest_id_;
  uint32_t id_range_;
};

}  // namespace ingot::image
