// Which of the program's threads are inside MPI, so that the progress thread may work while none
// is. The handshake is asymmetric: a call pays two stores and a load, all to its own thread's line,
// and the progress thread pays for a fence in every thread.
#pragma once

#include <atomic>
#include <mutex>

namespace ingot {

struct Gate {
  std::atomic<bool> inside = false;
  std::atomic<bool> watched = true;  // Its next entry must take the slow way. So must its first.
};

struct ThreadPresence {
  Gate general;
  Gate quick;           // For calls that skip the library lock, and never wait.
  bool helper = false;  // A thread of the library's own, which never enters and holds no lock.
};

// The model keeps each access to two instructions in the shared library too.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadPresence own_presence;

class Presence {
 public:
#ifdef INGOT_SINGLE_THREADED
  static constexpr bool kAvailable = false;
#else
  static constexpr bool kAvailable = true;
#endif

  // The program's side. If TryEnter fails, the caller may touch nothing until it has called Enter.
  static bool TryEnter(Gate& gate) {
    if (!kAvailable) return !quick_calls_forbidden_;
    gate.inside.store(true, std::memory_order_relaxed);
    // Orders the store before the load; pairs with the remote fence in TakeOver.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return !gate.watched.load(std::memory_order_relaxed);
  }
  static void Enter() {
    if (kAvailable && !TryEnter(own_presence.general)) [[unlikely]]
      EnterSlowly();
  }
  static void Leave(Gate& gate = own_presence.general) {
    // Orders the call's work before the progress thread's; pairs with the load in AnyInside.
    if (kAvailable) gate.inside.store(false, std::memory_order_release);
  }

  // Closes the quick gate of every thread but `keeper`, which may be null, and waits for those
  // inside.
  static void RestrictQuickCalls(ThreadPresence* keeper);
  // The same for all, and for good.
  static void ForbidQuickCalls();

  // The progress thread's side.

  // Makes the descriptor. False if it cannot.
  static bool Prepare();
  // Starts to notice entries, and returns false if a thread is inside now.
  static bool Watch();
  // Whether a thread has entered since Watch.
  static bool stirred();
  // Succeeds if no thread is inside or has entered since Watch. Entries then wait for the lock.
  static std::unique_lock<std::mutex> TakeOver();
  // The same for a program that keeps calling: it holds entries back, and waits a moment for the
  // calls under way.
  static std::unique_lock<std::mutex> Seize();
  // Has the next entry make the descriptor readable. Ring does that at once, and Hush undoes it.
  static void RingOnEntry();
  static void Ring();
  static void Hush();
  static int descriptor();

 private:
  static void EnterSlowly();

  static inline bool quick_calls_forbidden_ = false;
};

}  // namespace ingot
