// The one lock around all of the library's state. It is taken only if MPI_THREAD_MULTIPLE was
// granted, and a build with --threads=single has no trace of it.
//
// A call gives the lock up in two ways: while it waits or polls, and within a Released. Across
// either, other threads may do anything that MPI allows, so three rules hold:
//
//   - Every object that the call has looked up by its handle is pinned until the call returns.
//   - Shared state, such as a file pointer, is updated before the lock is given up, or read again
//     afterwards. No iterator into a shared container is kept.
//   - Code within a Released touches only the call's own locals and the program's buffers.
#pragma once

#include <poll.h>

#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "core/base/ref.h"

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

  // The lock, and the objects that one MPI call has pinned.
  class Call {
   public:
    Call();
    Call(const Call&) = delete;
    ~Call();

   private:
    friend LibraryLock;

    Call* outer_;  // A callback may call MPI in turn.
    absl::InlinedVector<Ref<const Object>, 4> pinned_;
  };

  // Held for the length of an MPI call.
  class Held {
   public:
    Held() {
      if (enabled()) [[unlikely]]
        call_.emplace();
    }

   private:
    std::optional<Call> call_;
  };

  // Keeps an object alive until this thread's call returns, even if another thread frees it.
  static void Pin(const Object& object);

  // Given up around the program's callbacks, which may call MPI, and around slow system calls.
  class Released {
   public:
    Released() : unlocked_(enabled()) {
      if (!unlocked_) return;
      ++released_;
      Unlock();
    }
    Released(const Released&) = delete;
    ~Released() {
      if (!unlocked_) return;
      Lock();
      --released_;
    }

   private:
    bool unlocked_;
  };
  // Whether some thread is within a Released, and so at work although it is inside MPI.
  static bool AnyReleased() { return released_ != 0; }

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
  static inline int released_ = 0;
};

}  // namespace ingot
