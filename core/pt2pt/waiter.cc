// Each of these may give up the library lock. A wait keeps nothing across that but its own
// Sleeper, and `done` looks at the shared state afresh.
#include "core/pt2pt/waiter.h"

#include "absl/cleanup/cleanup.h"
#include "core/base/call.h"
#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"
#include "platform/memory.h"

namespace ingot {
namespace {

// Reading the clock costs as much as several polls.
constexpr uint32_t kPollsPerClockReading = 64;
constexpr std::chrono::microseconds kSpinFor(100);
constexpr uint32_t kThreadedSpins = 16;
// An oversubscribed rank that yields still takes its turns on the processor, so it sleeps sooner.
constexpr uint32_t kOversubscribedYields = 64;
// Bounds how late a transport can notice one of its deadlines.
constexpr std::chrono::milliseconds kLongestSleep(500);

}  // namespace

bool Waiter::Pause(Idleness& idleness) {
  const Job& job = worker_.job();
  // Several threads that wait are likely to share a processor with those that have work, so they
  // spin only for about as long as a prompt reply takes.
  const bool spinning =
      !job.oversubscribed &&
      (!LibraryLock::enabled() || ((idleness.polls < kThreadedSpins || !LibraryLock::IsShared()) &&
                                   !LibraryLock::Contended()));
  if (++idleness.polls % kPollsPerClockReading != 0 && spinning) {
    platform::Pause();
    return true;
  }

  const Clock::time_point now = Clock::now();
  if (idleness.since == Clock::time_point()) idleness.since = now;
  if (times_waits_) NoteIdle(now);
  // A reply that comes promptly must not find this rank in a system call.
  if (now - idleness.since >= kSpinFor && worker_.HousekeepIfDue(now)) return true;
  if (now - idleness.since >= std::chrono::microseconds(job.settings.sleep_after_us) ||
      (job.oversubscribed && idleness.polls > kOversubscribedYields))
    return false;
  if (!spinning || now - idleness.since > kSpinFor) LibraryLock::Yield();
  return true;
}

int Waiter::Awaited() const {
  const auto& sides = worker_.rendezvous_.sides();
  const Request* receive = worker_.posted_.Oldest();
  return !reasons_.empty()           ? (reasons_.back()->late ? reasons_.back()->rank() : -1)
         : !worker_.backlog_.empty() ? worker_.backlog_.front()->rank
         : !sides.empty()            ? sides.begin()->second.request->peer->rank
         : receive != nullptr        ? receive->from
                                     : -1;
}

void Waiter::NoteIdle(Clock::time_point now) {
  if (!idle_since_) std::tie(idle_since_, awaited_) = std::pair(now, -1);
  worker_.attentive_ = true;
  if (const int rank = Awaited(); rank >= 0) awaited_ = rank;
}

void Waiter::ReportIdleTime() {
  const Clock::time_point now = Clock::now();
  const Clock::duration time = now - std::exchange(idle_since_, std::nullopt).value_or(now);
  worker_.attentive_ = worker_.traces_;
  if (awaited_ >= 0) worker_.supervisor_.OnWaited(awaited_, time);
}

void Waiter::SleepUntil(absl::FunctionRef<bool()> done) {
  Sleeper sleeper{current_call, done, Clock::now()};
  sleepers_.push_back(&sleeper);
  ++transitions_;
  const absl::Cleanup awake = [&] {
    std::erase(sleepers_, &sleeper);
    ++transitions_;
  };
  // A transport's own checks on its links are no reason to wake.
  for (const uint32_t before = worker_.records_received();;) {
    Sleep(done);
    if (done()) return;
    const bool progressed = worker_.Progress();
    // IsQuiet comes last, as it looks at every large message that is pending.
    if (worker_.records_received() != before || done() || (progressed && !worker_.IsQuiet()))
      return;
    worker_.supervisor_.OnLongWait(sleeper);
  }
}

bool Waiter::ServeInBackground(int bell, absl::FunctionRef<bool()> recalled) {
  const uint32_t sent = worker_.records_sent();
  const uint32_t received = worker_.records_received();
  // It shares a processor with the program, so it spins only for as long as a prompt reply takes.
  for (uint32_t idle = 0; !recalled() && worker_.HasWork();) {
    const uint32_t before = worker_.records_received();
    // A task that polls counts as progress each time, whether or not it gets anywhere.
    const bool progressed =
        worker_.Progress() && (worker_.polling_.empty() || worker_.records_received() != before);
    idle = progressed ? 0 : idle + 1;
    if (idle < kPollsPerClockReading) continue;
    pollfd ringing{.fd = bell, .events = POLLIN};
    if (!worker_.polling_.empty()) poll(&ringing, 1, 1);
    Sleep(recalled, bell);
  }
  return worker_.records_sent() != sent || worker_.records_received() != received;
}

void Waiter::Attach(Doorbell& doorbell) {
  doorbells_.push_back(&doorbell);
  LibraryLock::WakeSleeper();
}

void Waiter::Detach(Doorbell& doorbell) {
  doorbell.Disarm();
  std::erase(doorbells_, &doorbell);
}

void Waiter::Watch(const std::span<const pollfd>* descriptors) {
  watched_.push_back(descriptors);
  LibraryLock::WakeSleeper();
}

void Waiter::Sleep(absl::FunctionRef<bool()> done, int bell) {
  if (LibraryLock::SomeoneSleeps()) return LibraryLock::SleepBehindSleeper();
  Router& router = worker_.router_;
  Wakeups wakeups{.timeout = kLongestSleep, .for_records = bell < 0 || worker_.HasOperations()};
  wakeups.descriptors.push_back({.fd = worker_.supervisor_.descriptor(), .events = POLLIN});
  wakeups.descriptors.push_back({.fd = bell, .events = POLLIN});
  router.Each([&](auto& transport, Route) { transport.Arm(wakeups); });
  for (Doorbell* each : doorbells_)
    wakeups.descriptors.push_back({.fd = each->Arm(), .events = POLLIN});
  for (const std::span<const pollfd>* each : watched_)
    wakeups.descriptors.insert(wakeups.descriptors.end(), each->begin(), each->end());
  const bool sleeps =
      !worker_.Housekeep() && !worker_.Progress() && !worker_.flow_control_.PullWanted() && !done();
  if (sleeps && bell < 0 && times_waits_) NoteIdle(Clock::now());
  // Nothing announces what a polling task looks for.
  if (!worker_.polling_.empty()) wakeups.Within(std::chrono::milliseconds(1));
  const auto timeout_ms = static_cast<int>(wakeups.timeout.count());
  if (sleeps && bell >= 0) poll(wakeups.descriptors.data(), wakeups.descriptors.size(), timeout_ms);
  if (sleeps && bell < 0) LibraryLock::Sleep(wakeups.descriptors, timeout_ms);
  // Progress may have let another thread in, which has armed and gone to sleep since.
  if (!LibraryLock::SomeoneSleeps()) {
    router.Each([&](auto& transport, Route) { transport.Disarm(); });
    for (Doorbell* each : doorbells_) each->Disarm();
  }
  if (sleeps) worker_.Housekeep(wakeups.descriptors.front().revents != 0);
}

}  // namespace ingot
