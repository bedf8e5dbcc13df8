// Counts a process's calls, waits and messages, for the profile and for MPI_T. Callers hold the
// library lock.
#pragma once

#include <cstdint>

#include "core/base/annotations.h"
#include "core/bootstrap/process_manager.h"
#include "core/pt2pt/worker.h"

namespace ingot {

class Observer {
 public:
  struct Call {
    const char* function;
    const void* return_address;
    const void* frame;  // Just above the return address.
    int64_t bytes;      // -1 for a function that moves no data.
    Annotations* comm;  // Or null.
    int comm_size;
  };

  struct Totals {
    double calls = 0;
    double bytes = 0;
    double seconds = 0;
    double waiting_seconds = 0;
  };

  // It is never destroyed, and outlives each membership of the job.
  static inline Observer* current = nullptr;

  // Fails if a profile is asked for, and its folder cannot be written. With `keeps_house` there is
  // a thread to write it while the program computes.
  virtual absl::Status Attach(Worker& worker, const ProcessManager& manager, bool keeps_house) = 0;
  // With `conclude`, every rank has written its last part, and the first puts them together.
  virtual void Detach(bool conclude) = 0;

  virtual void Begin(const Call& call) = 0;
  virtual void End() = 0;
  virtual void OnWaited(int peer, Clock::duration time) = 0;
  // The call under way has not found what it tests for, so all of it counts as a wait for that one.
  virtual void OnTestedInVain(int peer) = 0;
  virtual void OnMessage(int peer, int64_t bytes) = 0;
  virtual void Pause(bool paused) = 0;

  // Any thread may ask whether it is time to write this rank's part, with no lock.
  virtual bool IsDue() const = 0;
  virtual void Write(bool last) = 0;
  virtual void OnAbort() = 0;

  // Of one function, or with no name of all.
  virtual Totals TotalsOf(absl::string_view function) const = 0;

 protected:
  ~Observer() = default;
};

// Null in a build without the profiler.
Observer* NewObserver();

}  // namespace ingot
