// Advances a worker's operations while the program is away from MPI.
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
  void Start();
  bool running() const { return thread_.has_value(); }

 private:
  void Run();
  // A negative time is no limit.
  void Nap(std::chrono::milliseconds time) const;

  Worker& worker_;
  std::optional<pthread_t> thread_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace ingot
