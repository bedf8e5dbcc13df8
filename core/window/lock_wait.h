// An attempt at a window's lock by an activity. While the lock is held against it the worker counts
// as quiet, so that the rank can sleep, and a deadlock over locks is found.
#pragma once

#include <functional>

#include "core/comm/communicator.h"
#include "core/pt2pt/worker.h"
#include "core/window/locks.h"

namespace ingot::rma {

class LockWait {
 public:
  LockWait(const Communicator& comm, Locks& locks, bool exclusive)
      : comm_(comm), attempt_(locks, exclusive) {}

  bool IsOver() {
    if (taken_ || failure != Failure::kNone) return true;
    taken_ = attempt_.Try();
    // A rank that is lost may be the holder.
    if (!taken_) failure = comm_.worker.LossForCollectives(comm_.context);
    return taken_ || failure != Failure::kNone;
  }
  auto NextChance() { return comm_.worker.NextPoll(&worthwhile_); }

  Failure failure = Failure::kNone;

 private:
  const Communicator& comm_;
  LockAttempt attempt_;
  bool taken_ = false;
  const std::function<bool()> worthwhile_ = [this] { return IsOver() || attempt_.IsFree(); };
};

}  // namespace ingot::rma
