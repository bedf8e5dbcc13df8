// Which of the program's threads are inside MPI, so that the progress thread may work while none
// is. The handshake is asymmetric: a call pays two stores and a load, all to its own thread's line,
// and the progress thread pays for a fence in every thread.
#pragma once

#include <atomic>
#include <mutex>

namespace ingot {

struct ThreadPresence {
  std::atomic<bool> inside = false;
  std::atomic<bool> watched = true;  // Its next entry must take the slow way. So must its first.
};

// The model keeps each access to two instructions in the shared library too.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadPresence own_presence;

// Calls that skip the library lock come one at a time, so they can share one at a fixed address.
alignas(64) inline constinit ThreadPresence quick_presence;

class Presence {
 public:
#ifdef INGOT_SINGLE_THREADED
  static constexpr bool kAvailable = false;
#else
  static constexpr bool kAvailable = true;
#endif

  // The program's side. If TryEnter fails, the caller may touch nothing until it has called Enter.
  static bool TryEnter(ThreadPresence& presence) {
    if (!kAvailable) return true;
    presence.inside.store(true, std::memory_order_relaxed);
    // Orders the store before the load; pairs with the remote fence in TakeOver.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return !presence.watched.load(std::memory_order_relaxed);
  }
  static void Enter() {
    if (!TryEnter(own_presence)) [[unlikely]]
      EnterSlowly();
  }
  static void Leave(ThreadPresence& presence = own_presence) {
    // Orders the call's work before the progress thread's; pairs with the load in AnyInside.
    if (kAvailable) presence.inside.store(false, std::memory_order_release);
  }

  // The progress thread's side.

  // Makes the descriptor. False if it cannot.
  static bool Prepare();
  // Starts to notice entries, and returns false if a thread is inside now.
  static bool Watch();
  // Whether a thread has entered since Watch.
  static bool stirred();
  // Succeeds if no thread is inside or has entered since Watch. Entries then wait for the lock.
  static std::unique_lock<std::mutex> TakeOver();
  // Has the next entry make the descriptor readable. Ring does that at once, and Hush undoes it.
  static void RingOnEntry();
  static void Ring();
  static void Hush();
  static int descriptor();

 private:
  static void EnterSlowly();
};

}  // namespace ingot
