#include "core/base/presence.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "platform/handles.h"
#include "platform/memory.h"

namespace ingot {
namespace {

struct Threads {
  std::mutex mutex;  // Guards `all`, and is held for as long as the progress thread works.
  std::vector<ThreadPresence*> all;
  std::optional<ThreadPresence*> quick_keeper;  // Until there is one, any thread may be quick.
  pthread_key_t key{};                          // Tells of a thread's end.
  std::atomic<bool> stirred = false;
  std::atomic<int> interrupting = 0;  // They wait for the mutex, which no Watch may forget.
  std::atomic<bool> rings = false;
  platform::FdPair bell;
};

std::atomic<Threads*> made_threads = nullptr;

Threads& TheThreads();

// It returns once the progress thread has stopped.
std::unique_lock<std::mutex> Interrupt() {
  Threads& threads = TheThreads();
  // These two pair with RingOnEntry and the look at `stirred` that follows it.
  ++threads.interrupting;
  if (threads.rings.exchange(false)) Presence::Ring();
  std::unique_lock lock(threads.mutex);
  threads.stirred = true;
  --threads.interrupting;
  return lock;
}

// Never destroyed: another thread may be inside MPI when the process exits.
Threads& TheThreads() {
  static Threads* const threads = [] {
    auto* made = new Threads;
    pthread_key_create(&made->key, [](void* presence) {
      const auto lock = Interrupt();
      std::erase(TheThreads().all, presence);
      own_presence.general.watched = own_presence.quick.watched = true;
      if (TheThreads().quick_keeper == presence) TheThreads().quick_keeper = nullptr;
    });
    // A child has no progress thread, and so nobody to finish its work or free its lock.
    const auto unlock = [] { TheThreads().mutex.unlock(); };
    pthread_atfork([] { Interrupt().release(); }, unlock, unlock);
    return made_threads = made;
  }();
  return *threads;
}

[[gnu::destructor]] void ForgetThreadsOnUnload() {
  if (const Threads* threads = made_threads) pthread_key_delete(threads->key);
}

void WatchAll() {
  for (ThreadPresence* each : TheThreads().all) {
    each->general.watched.store(true, std::memory_order_relaxed);
    each->quick.watched.store(true, std::memory_order_relaxed);
  }
}

bool AnyInside() {
  return std::ranges::any_of(TheThreads().all, [](const ThreadPresence* each) {
    return each->general.inside.load(std::memory_order_acquire) ||
           each->quick.inside.load(std::memory_order_acquire);
  });
}

}  // namespace

void Presence::EnterSlowly() {
  Leave();  // Seize waits for that.
  const auto lock = Interrupt();
  own_presence.general.inside.store(true, std::memory_order_relaxed);
  Threads& threads = TheThreads();
  if (std::ranges::count(threads.all, &own_presence) == 0) {
    threads.all.push_back(&own_presence);
    pthread_setspecific(threads.key, &own_presence);
  }
  own_presence.general.watched.store(false, std::memory_order_relaxed);
  own_presence.quick.watched.store(threads.quick_keeper.value_or(&own_presence) != &own_presence,
                                   std::memory_order_relaxed);
}

void Presence::RestrictQuickCalls(ThreadPresence* keeper) {
  const auto lock = Interrupt();
  Threads& threads = TheThreads();
  if (quick_calls_forbidden_) keeper = nullptr;
  threads.quick_keeper = keeper;
  for (ThreadPresence* each : threads.all) {
    if (each != keeper) each->quick.watched.store(true, std::memory_order_relaxed);
  }
  platform::FenceAllThreads();
  for (const ThreadPresence* each : threads.all) {
    while (each->quick.inside.load(std::memory_order_acquire)) sched_yield();
  }
}

void Presence::ForbidQuickCalls() {
  quick_calls_forbidden_ = true;
  if (!kAvailable) return;
  platform::EnableThreadFence();
  RestrictQuickCalls(nullptr);
}

bool Presence::Prepare() {
  platform::FdPair& bell = TheThreads().bell;
  if (bell.first) return true;
  auto pipe = platform::MakePipe();
  if (!pipe.ok()) return false;
  bell = *std::move(pipe);
  platform::SetNonBlocking(bell.first.get());
  return true;
}

bool Presence::Watch() {
  Threads& threads = TheThreads();
  const std::lock_guard lock(threads.mutex);
  threads.stirred = false;
  WatchAll();
  return !AnyInside();
}

bool Presence::stirred() { return TheThreads().interrupting != 0 || TheThreads().stirred; }

std::unique_lock<std::mutex> Presence::TakeOver() {
  std::unique_lock lock(TheThreads().mutex);
  const auto all_away = [] {
    return !AnyInside() && std::ranges::all_of(TheThreads().all, [](const ThreadPresence* each) {
      return each->general.watched.load(std::memory_order_relaxed);
    });
  };
  if (stirred() || !all_away()) return {};
  platform::FenceAllThreads();
  if (!all_away()) return {};
  return lock;
}

std::unique_lock<std::mutex> Presence::Seize() {
  std::unique_lock lock(TheThreads().mutex);
  WatchAll();
  platform::FenceAllThreads();
  for (int tries = 0; AnyInside(); usleep(50)) {
    if (++tries == 10) return {};
  }
  return lock;
}

void Presence::RingOnEntry() { TheThreads().rings = true; }

void Presence::Ring() { platform::WriteAll(TheThreads().bell.second.get(), "!").IgnoreError(); }

void Presence::Hush() {
  TheThreads().rings = false;
  for (char bytes[16]; read(descriptor(), bytes, sizeof bytes) > 0;) continue;
}

int Presence::descriptor() { return TheThreads().bell.first.get(); }

}  // namespace ingot
