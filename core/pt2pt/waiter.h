// How a thread waits for its worker: it spins, then yields, then sleeps.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/clock.h"
#include "core/pt2pt/doorbell.h"

namespace ingot {

class Worker;

// A thread that has gone to sleep in an MPI call.
struct Sleeper {
  const char* call;
  absl::FunctionRef<bool()> done;
  Clock::time_point since;
  bool reported = false;
};

class Waiter {
 public:
  // For how long one wait has seen nothing happen.
  struct Idleness {
    uint32_t polls = 0;
    Clock::time_point since;
  };

  explicit Waiter(Worker& worker) : worker_(worker) {}

  // Passes a moment after a poll that found nothing. False when it is time to sleep.
  bool Pause(Idleness& idleness);
  // Returns once `done` holds or something has happened.
  void SleepUntil(absl::FunctionRef<bool()> done);

  // See Worker::WorkInBackground.
  bool ServeInBackground(int bell, absl::FunctionRef<bool()> recalled);

  // A doorbell ends every sleep for as long as it is attached.
  void Attach(Doorbell& doorbell);
  void Detach(Doorbell& doorbell);

  std::span<Sleeper* const> sleepers() const { return sleepers_; }
  // Changes whenever a thread falls asleep or wakes.
  uint64_t transitions() const { return transitions_; }

 private:
  // With a `bell` it is the progress thread, which holds no library lock.
  void Sleep(absl::FunctionRef<bool()> done, int bell = -1);

  Worker& worker_;
  std::vector<Sleeper*> sleepers_;
  std::vector<Doorbell*> doorbells_;
  uint64_t transitions_ = 0;
};

}  // namespace ingot
