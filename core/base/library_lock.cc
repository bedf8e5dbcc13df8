#include "core/base/library_lock.h"

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "platform/handles.h"
#include "platform/memory.h"

namespace ingot {

struct LibraryLock::Call {
  Call* next;  // The call whose callback made this one, or else the next spare one.
  std::vector<Ref<const Object>> pinned;
  void (*at_end)();
  bool locked;
};

namespace {

struct Shared {
  std::mutex mutex;
  std::condition_variable sleeper_woke;
  std::atomic<int> contenders = 0;
  std::atomic<bool> biased = false;
  std::atomic<bool> held_by_bias = false;
  const void* first_thread = nullptr;
  bool several_threads = false;
  bool someone_sleeps = false;
  bool alarm_rung = false;
  platform::FdPair alarm;
};

// Never destroyed: another thread may be inside MPI when the process exits.
Shared* shared = nullptr;
LibraryLock::Call* spare_calls = nullptr;

[[gnu::tls_model("initial-exec")]] constinit thread_local LibraryLock::Call* innermost_call =
    nullptr;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_bias = false;

}  // namespace

absl::Status LibraryLock::Enable() {
  if (!kAvailable || enabled_) return absl::OkStatus();
  auto alarm = platform::MakePipe();
  if (!alarm.ok()) return alarm.status();
  shared = new Shared{.alarm = *std::move(alarm)};
  shared->biased = has_bias = platform::EnableThreadFence();
  Presence::RestrictQuickCalls(has_bias ? &own_presence : nullptr);
  enabled_ = hooked_ = true;
  return absl::OkStatus();
}

void LibraryLock::Hook() {
  Presence::ForbidQuickCalls();
  if (!hooked_) hooked_ = true;  // With threads it is set already, and they may be reading it.
}

void LibraryLock::Lock() {
  if (!kAvailable) return;
  if (has_bias) [[likely]] {
    shared->held_by_bias.store(true, std::memory_order_relaxed);
    // Orders the store before the load; pairs with the remote fence below.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (shared->biased.load(std::memory_order_relaxed)) [[likely]]
      return;
    UnlockQuietly();
    has_bias = false;
  }
  const bool free = shared->mutex.try_lock();
  if (free && !shared->biased.load(std::memory_order_relaxed)) return;
  shared->contenders.fetch_add(1, std::memory_order_relaxed);
  if (!free) shared->mutex.lock();
  if (shared->biased.exchange(false)) {
    Presence::RestrictQuickCalls(nullptr);  // That has the fence.
    // Pairs with the releasing store in UnlockQuietly.
    while (shared->held_by_bias.load(std::memory_order_acquire)) sched_yield();
  }
  shared->contenders.fetch_sub(1, std::memory_order_relaxed);
}

void LibraryLock::UnlockQuietly() {
  has_bias ? shared->held_by_bias.store(false, std::memory_order_release) : shared->mutex.unlock();
}

void LibraryLock::Unlock() {
  if (!kAvailable) return;
  WakeSleeper();
  UnlockQuietly();
}

LibraryLock::Call* LibraryLock::BeginCall(void (*at_end)()) {
  if (enabled()) {
    Lock();
    if (shared->first_thread == nullptr) shared->first_thread = &innermost_call;
    shared->several_threads |= shared->first_thread != &innermost_call;
  }
  Call* call = spare_calls != nullptr ? spare_calls : new Call{};
  spare_calls = std::exchange(call->next, innermost_call);
  call->at_end = at_end;
  call->locked = enabled();
  return innermost_call = call;
}

void LibraryLock::EndCall(Call* call) {
  if (call->at_end != nullptr) call->at_end();
  call->pinned.clear();
  innermost_call = std::exchange(call->next, spare_calls);
  spare_calls = call;
  if (call->locked) Unlock();
}

void LibraryLock::Pin(const Object& object) {
  // The call that turns the lock on does not hold it.
  if (innermost_call == nullptr) return;
  auto& pinned = innermost_call->pinned;
  if (pinned.empty() || pinned.back().get() != &object) pinned.emplace_back(&object);
}

bool LibraryLock::Contended() {
  return enabled() && shared->contenders.load(std::memory_order_relaxed) != 0;
}

bool LibraryLock::IsShared() { return enabled() && shared->several_threads; }

void LibraryLock::Yield() {
  if (enabled()) UnlockQuietly();
  sched_yield();
  if (enabled()) Lock();
}

bool LibraryLock::SomeoneSleeps() { return enabled() && shared->someone_sleeps; }

void LibraryLock::WakeSleeper() {
  if (!SomeoneSleeps() || shared->alarm_rung) return;
  shared->alarm_rung = write(shared->alarm.second.get(), "", 1) == 1;
}

void LibraryLock::Sleep(std::vector<pollfd>& descriptors, int timeout_ms) {
  if (enabled()) {
    descriptors.push_back({.fd = shared->alarm.first.get(), .events = POLLIN});
    shared->someone_sleeps = true;
    UnlockQuietly();
  }
  poll(descriptors.data(), descriptors.size(), timeout_ms);
  if (!enabled()) return;
  Lock();
  char byte = 0;
  if (shared->alarm_rung) shared->alarm_rung = read(shared->alarm.first.get(), &byte, 1) != 1;
  shared->someone_sleeps = false;
  shared->sleeper_woke.notify_all();
}

void LibraryLock::SleepBehindSleeper() {
  if (!kAvailable) return;
  std::unique_lock lock(shared->mutex, std::adopt_lock);
  shared->sleeper_woke.wait(lock);
  lock.release();
}

}  // namespace ingot
