// The one lock around all of the library's state. It is taken only if MPI_THREAD_MULTIPLE was
// granted, and a build with --threads=single has no trace of it.
#pragma once

#include <poll.h>

#include <vector>

#include "absl/status/status.h"

namespace ingot {

class LibraryLock {
 public:
#ifdef INGOT_SINGLE_THREADED
  static constexpr bool kAvailable = false;
#else
  static constexpr bool kAvailable = true;
#endif

  // Call it outside any wait, before a second thread may enter. It cannot be undone.
  static absl::Status Enable();
  static bool enabled() { return kAvailable && enabled_; }

  // Held for the length of an MPI call.
  class Held {
   public:
    Held() : locked_(enabled()) {
      if (locked_) [[unlikely]]
        Lock();
    }
    Held(const Held&) = delete;
    ~Held() {
      if (locked_) [[unlikely]]
        Unlock();
    }

   private:
    bool locked_;
  };

  // Given up around the program's callbacks, which may call MPI.
  class Released {
   public:
    Released() {
      if (enabled()) Unlock();
    }
    Released(const Released&) = delete;
    ~Released() {
      if (enabled()) Lock();
    }
  };

  // Gives the processor, and the lock, to whoever wants it.
  static void Yield();
  static bool Contended();

  // One thread at a time sleeps in poll(), for all. Any other that changes something wakes it.
  static bool SomeoneSleeps();
  static void Sleep(std::vector<pollfd>& descriptors, int timeout_ms);
  static void SleepBehindSleeper();
  static void WakeSleeper();

 private:
  static void Lock();
  static void Unlock();

  static inline bool enabled_ = false;
};

}  // namespace ingot
