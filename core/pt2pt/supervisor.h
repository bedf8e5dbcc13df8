// What a worker needs of whoever runs it: the Runtime in a job, or a test. The first three
// calls are essential, and the others serve diagnostics and the process manager.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "core/base/clock.h"
#include "core/pt2pt/context_id.h"

namespace ingot {

struct Sleeper;

class Supervisor {
 public:
  // Ends the job, and does not return.
  virtual void Abort(int exit_code, absl::string_view message) = 0;
  // Prints one warning on each subject.
  virtual void Warn(const std::string& subject, const std::string& message) = 0;

  // No transport is left to that peer, or with -1 to any new one. Worker::Lose gives it up.
  virtual void OnUnreachable(int peer, const std::string& message) = 0;

  // Returns once the job's id and secret are known, which in a session may be later than its start.
  virtual void AwaitJob() {}
  // A process of another job has been added.
  virtual void OnPeersChanged() {}
  // A peer says that a communicator is revoked. This is called within a transport's poll.
  virtual void OnRevoked(ContextId /*context*/, uint64_t /*members*/) {}

  // A sleeping worker wakes when this descriptor is readable.
  virtual int descriptor() const { return -1; }
  // Called every few milliseconds while the worker is in use, and after each sleep.
  virtual void Housekeep(bool /*readable*/) {}
  // A thread has woken with nothing to do, and is about to sleep again.
  virtual void OnLongWait(Sleeper& /*sleeper*/) {}
  // A call that must not wait has found nothing. It is told at most every few milliseconds.
  virtual void OnIdlePoll() {}
  // For a worker that times its waits, or traces. A message that arrives has -1 for its size.
  virtual void OnWaited(int /*peer*/, Clock::duration /*time*/) {}
  virtual void OnMessage(int /*peer*/, int64_t /*bytes*/) {}
  // Half of the worker's history of collectives has been written since the last call.
  virtual void OnHistoryTurn() {}

 protected:
  ~Supervisor() = default;
};

}  // namespace ingot
