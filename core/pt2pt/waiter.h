// How a thread waits for its worker: it spins, then yields, then sleeps.
#pragma once

#include <poll.h>

#include <cstdint>
#include <optional>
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

  // Says, while it lives, what a thread waits for that is no message.
  class Reason {
   public:
    // `rank` is asked each time, and may give -1. Only a rank that is `late` is charged for the
    // wait.
    Reason(Waiter& waiter, const char* words, absl::FunctionRef<int()> rank, bool late)
        : words(words), rank(rank), late(late), waiter_(waiter) {
      waiter.reasons_.push_back(this);
    }
    Reason(const Reason&) = delete;
    ~Reason() {
      waiter_.EndIdleTime();
      std::erase(waiter_.reasons_, this);
    }

    const char* const words;  // "the lock on the window of"
    const absl::FunctionRef<int()> rank;
    const bool late;

   private:
    Waiter& waiter_;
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
  // So do these descriptors, once they are ready.
  void Watch(const std::span<const pollfd>* descriptors);
  void Unwatch(const std::span<const pollfd>* descriptors) { std::erase(watched_, descriptors); }
  bool watches_descriptors() const { return !watched_.empty(); }

  // Each idle time is told to the supervisor, with the rank whose record has ended it, or else the
  // one that was awaited.
  void TimeWaits() { times_waits_ = true; }
  void OnRecordFrom(int rank) {
    if (reasons_.empty()) awaited_ = rank;
    EndIdleTime();
  }
  void EndIdleTime() {
    if (idle_since_) [[unlikely]]
      ReportIdleTime();
  }

  // The rank that most likely holds this one up, or a negative number.
  int Awaited() const;

  std::span<const Reason* const> reasons() const { return reasons_; }
  std::span<Sleeper* const> sleepers() const { return sleepers_; }
  // Changes whenever a thread falls asleep or wakes.
  uint64_t transitions() const { return transitions_; }

 private:
  // With a `bell` it is the progress thread, which holds no library lock.
  void Sleep(absl::FunctionRef<bool()> done, int bell = -1);

  void NoteIdle(Clock::time_point now);
  void ReportIdleTime();

  Worker& worker_;
  bool times_waits_ = false;
  std::optional<Clock::time_point> idle_since_;
  int awaited_ = -1;
  std::vector<const Reason*> reasons_;
  std::vector<Sleeper*> sleepers_;
  std::vector<Doorbell*> doorbells_;
  std::vector<const std::span<const pollfd>*> watched_;
  uint64_t transitions_ = 0;
};

}  // namespace ingot
