// Advances a worker's operations while the program is away from MPI, and does the housekeeping that
// cannot wait for the program's next call.
#pragma once

#include <pthread.h>

#include <atomic>
#include <optional>

#include "core/pt2pt/worker.h"

namespace ingot {

class ProgressThread {
 public:
  explicit ProgressThread(Worker& worker) : worker_(worker) {}
  ProgressThread(const ProgressThread&) = delete;
  // The caller is inside MPI.
  ~ProgressThread();

  // False where the system lacks what it needs. Operations then advance only inside MPI calls.
  static bool Prepare();
  // Unless it `advances` operations, it only keeps house.
  void Start(bool advances);
  bool running() const { return thread_.has_value(); }
  // For that thread, while it has the worker: how long the program has made no call.
  Clock::duration absence() const {
    return Presence::stirred() ? Clock::duration() : Clock::now() - last_seen_;
  }

  // Housekeeping is due when this is readable, or if that holds, which is asked now and then.
  std::atomic<int> notices = -1;
  std::atomic<bool (*)()> is_due = nullptr;

 private:
  void Run(bool advances);
  // A negative time is no limit.
  void Nap(std::chrono::milliseconds time);

  Worker& worker_;
  std::optional<pthread_t> thread_;
  std::atomic<bool> stopping_ = false;
  Clock::time_point last_seen_ = Clock::now();
};

}  // namespace ingot
