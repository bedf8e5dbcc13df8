// The one lock around all of the library's state. It is taken only if MPI_THREAD_MULTIPLE was
// granted, and a build with --threads=single has no trace of it. It is biased: until a second
// thread enters, the first takes it with plain stores, or skips it in a quick call, and the second
// pays for a fence in both.
//
// A call gives the lock up in two ways: while it waits or polls, and within a Released. Across
// either, other threads may do anything that MPI allows; within a Released, so may the progress
// thread, at any thread level. Three rules therefore hold:
//
//   - Every object that the call has looked up by its handle is pinned until the call returns.
//   - Shared state, such as a file pointer, is updated before the lock is given up, or read again
//     afterwards. No iterator into a shared container is kept.
//   - Code within a Released touches only the call's own locals and the program's buffers.
#pragma once

#include <poll.h>

#include <vector>

#include "absl/status/status.h"
#include "core/base/presence.h"
#include "core/base/ref.h"

namespace ingot {

class LibraryLock {
 public:
  static constexpr bool kAvailable = Presence::kAvailable;

  // Call it outside any wait, before a second thread may enter. It cannot be undone.
  static absl::Status Enable();
  static bool enabled() { return kAvailable && enabled_; }

  // Whether a call has more to do than to enter: to take the lock, or to be observed.
  static bool hooked() { return hooked_; }
  static void Hook();

  // The objects that one MPI call has pinned.
  struct Call;
  // `at_end` runs while the lock is still held.
  static Call* BeginCall(void (*at_end)() = nullptr);

  // Held for the length of an MPI call.
  class Held {
   public:
    Held() {
      Presence::Enter();
      if (enabled()) [[unlikely]]
        call_ = BeginCall();
    }
    // For a call that may be observed. `begin` calls BeginCall.
    template <class Begin>
    [[gnu::always_inline]] explicit Held(Begin begin) {
      Presence::Enter();
      if (hooked()) [[unlikely]]
        call_ = begin();
    }
    Held(const Held&) = delete;
    ~Held() {
      if (call_ != nullptr) [[unlikely]]
        EndCall(call_);
      Presence::Leave();
    }

   private:
    Call* call_ = nullptr;
  };

  // Keeps an object alive until this thread's call returns, even if another thread frees it.
  static void Pin(const Object& object);

  // Given up around the program's callbacks, which may call MPI, and around slow system calls.
  class Released {
   public:
    Released() : unlocked_(enabled() && !own_presence.helper) {
      if (unlocked_) {
        ++released_;
        Unlock();
      }
      Presence::Leave();
    }
    Released(const Released&) = delete;
    ~Released() {
      if (!own_presence.helper) Presence::Enter();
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
  // Whether more than one thread has ever taken it.
  static bool IsShared();

  // One thread at a time sleeps in poll(), for all. Any other that changes something wakes it.
  static bool SomeoneSleeps();
  static void Sleep(std::vector<pollfd>& descriptors, int timeout_ms);
  static void SleepBehindSleeper();
  static void WakeSleeper();

 private:
  static void EndCall(Call* call);
  static void Lock();
  static void Unlock();
  static void UnlockQuietly();

  static inline bool enabled_ = false;
  static inline bool hooked_ = false;
  static inline int released_ = 0;
};

}  // namespace ingot
