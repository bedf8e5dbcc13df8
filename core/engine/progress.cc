// Polling, and waiting: spin, then yield, then sleep.
#include <sched.h>

#include <algorithm>

#include "core/engine/engine.h"
#include "platform/memory.h"

namespace ingot {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

// Reading the clock costs as much as several polls.
constexpr uint32_t kPollsPerClockReading = 64;
constexpr microseconds kSpinFor(100);
constexpr uint32_t kThreadedSpins = 16;
// A crowded rank that yields still takes its turns on the processor, so it gives up sooner.
constexpr uint32_t kCrowdedYields = 64;
// Tending takes system calls. A rank that is busy with messages, or shares its processor, does
// it less often than one that has nothing else to do.
constexpr microseconds kTendWhenBusy(2000);
constexpr microseconds kTendWhenIdle(100);
constexpr milliseconds kHearEvery(20);
// Bounds how late a transport can notice one of its deadlines.
constexpr milliseconds kLongestSleep(500);

}  // namespace

bool Engine::Progress() noexcept {
  bool happened = PollTransports();
  const TransportHost& host = network_.host;
  if (!backlog_.empty() || !ready_.empty() || !host.finished.empty() || !host.broken.empty() ||
      !polling_.empty()) {
    happened |= DoChores();
  }
  if (++polls_ % (4 * kPollsPerClockReading) == 0 && Clock::now() - last_tended_ > kTendWhenBusy)
      [[unlikely]] {
    happened |= Tend();
  }
  if (LibraryLock::enabled() && happened) [[unlikely]] {
    LibraryLock::WakeSleeper();
    if (LibraryLock::Contended()) LibraryLock::Yield();
  }
  return happened;
}

bool Engine::DoChores() {
  TransportHost& host = network_.host;
  bool happened = !host.finished.empty() || !host.broken.empty();
  if (!host.broken.empty()) {
    for (const auto& broken : std::exchange(host.broken, {})) OnBroken(broken);
    FailDoomed();
  }

  // By index, here and below, as each step may add to its list.
  for (size_t i = 0; i < host.finished.size(); ++i)
    OnBulkFinished(host.finished[i].cookie, host.finished[i].moved);
  host.finished.clear();

  for (size_t left = backlog_.size(); left > 0; --left) {
    Peer* peer = backlog_[left - 1];
    backlog_[left - 1] = backlog_.back();
    backlog_.pop_back();
    peer->backlogged = false;
    happened |= Flush(*peer);
  }

  if (!polling_.empty()) {
    if (job().crowded && ready_.empty()) sched_yield();
    ready_.insert(ready_.end(), polling_.begin(), polling_.end());
    polling_.clear();
  }
  while (!ready_.empty()) {
    Task* task = ready_.back();
    ready_.pop_back();
    task->Resume();
    happened = true;
  }
  return happened || !host.finished.empty() || !host.broken.empty();
}

bool Engine::Tend() {
  bool happened = false;
  network_.transports.Each(network_.open_routes,
                           [&](auto& transport, Route) { happened |= transport.Tend(); });
  last_tended_ = Clock::now();
  HearLauncher(last_tended_ - last_heard_ > kHearEvery);
  happened |= FailDoomed();

  if (happened) LibraryLock::WakeSleeper();
  return happened;
}

bool Engine::TendIfDue(Clock::time_point now) {
  return now - last_tended_ > (job().crowded ? kTendWhenBusy : kTendWhenIdle) && Tend();
}

void Engine::Poll() {
  if (Progress()) return;
  // A program may test only now and then, so the count of polls is no guide here.
  if (TendIfDue(Clock::now())) {
    Progress();
  } else if (job().crowded || LibraryLock::Contended()) {
    LibraryLock::Yield();
  }
}

bool Engine::Idle(Idleness& idleness) {
  // Threads that wait are likely to share a processor with those that have work, so they spin only
  // for about as long as a prompt reply takes.
  const bool spinning =
      !job().crowded &&
      (!LibraryLock::enabled() || (idleness.polls < kThreadedSpins && !LibraryLock::Contended()));
  if (++idleness.polls % kPollsPerClockReading != 0 && spinning) {
    platform::Pause();
    return true;
  }

  const Clock::time_point now = Clock::now();
  if (idleness.since == Clock::time_point()) idleness.since = now;
  // A reply that comes promptly must not find this rank in a system call.
  if (now - idleness.since >= kSpinFor && TendIfDue(now)) return true;
  if (now - idleness.since >= microseconds(job().settings.sleep_after_us) ||
      (job().crowded && idleness.polls > kCrowdedYields))
    return false;
  if (!spinning || now - idleness.since > kSpinFor) LibraryLock::Yield();
  return true;
}

void Engine::Sleep(absl::FunctionRef<bool()> done) {
  if (LibraryLock::SomeoneSleeps()) return LibraryLock::SleepBehindSleeper();
  Wakeups wakeups{.timeout = kLongestSleep};
  PmiClient* pmi = launcher();
  wakeups.descriptors.push_back({.fd = pmi != nullptr ? pmi->fd() : -1, .events = POLLIN});
  Transports& transports = network_.transports;
  transports.Each(network_.open_routes, [&](auto& transport, Route) { transport.Arm(wakeups); });
  const bool sleeps = !Tend() && !Progress() && !done();
  if (sleeps) LibraryLock::Sleep(wakeups.descriptors, static_cast<int>(wakeups.timeout.count()));
  // Progress may have let another thread in, which has armed and gone to sleep since.
  if (!LibraryLock::SomeoneSleeps()) {
    transports.Each(network_.open_routes, [&](auto& transport, Route) { transport.Disarm(); });
  }
  if (!sleeps) return;
  HearLauncher(wakeups.descriptors.front().revents != 0);
  Tend();
}

}  // namespace ingot
