// What a worker does on each poll, and what it does only now and then.
#include <sched.h>

#include "core/pt2pt/eager.h"

namespace ingot {
namespace {

// Housekeeping takes system calls. A rank that is busy with messages, or shares its processor, does
// it less often than one that has nothing else to do.
constexpr std::chrono::microseconds kHousekeepWhenBusy(2000);
constexpr std::chrono::microseconds kHousekeepWhenIdle(100);
constexpr uint32_t kBusyPollsPerClockReading = 256;
constexpr uint8_t kSpinsBetweenPolls = 255;
// Enough to empty the largest ring.
constexpr int kMostPollsAfterRead = 256;

}  // namespace

bool Worker::Progress() noexcept {
  spins_left_ = kSpinsBetweenPolls;
  bool happened = PollTransports();
  if (HasChores()) happened |= DoChores();
  if (++polls_ % kBusyPollsPerClockReading == 0 &&
      Clock::now() - last_housekeeping_ > kHousekeepWhenBusy) [[unlikely]] {
    happened |= Housekeep();
  }
  if (LibraryLock::enabled() && happened && !in_background_) [[unlikely]] {
    LibraryLock::WakeSleeper();
    // The worker is between steps here, so another thread may take it over.
    if (LibraryLock::Contended()) LibraryLock::Yield();
  }
  return happened;
}

bool Worker::DoChores() {
  TransportHost& host = router_.host;
  bool happened = !host.finished.empty() || !host.broken.empty();
  if (!host.broken.empty()) {
    for (const auto& broken : std::exchange(host.broken, {})) OnBroken(broken);
    FailDoomed();
  }

  // A sender's Abort must be seen before a read from its buffer counts.
  for (int i = 0; !host.finished.empty() && i < kMostPollsAfterRead; ++i) {
    const uint32_t before = received_;
    PollTransports();
    if (received_ == before) break;
  }
  // By index, here and below, as each step may add to its list.
  for (size_t i = 0; i < host.finished.size(); ++i) {
    const auto [id, moved] = host.finished[i];
    if (const auto direct = direct_moves_.extract(id)) {
      direct.mapped()->cancelled = !moved;
      Complete(direct.mapped());
    } else {
      rendezvous_.OnTransferFinished(id, moved);
    }
  }
  host.finished.clear();

  for (size_t left = backlog_.size(); left > 0; --left) {
    Peer* peer = backlog_[left - 1];
    backlog_[left - 1] = backlog_.back();
    backlog_.pop_back();
    peer->backlogged = false;
    happened |= Flush(*peer);
  }
  happened |= flow_control_.PullWantedNowAndThen();

  if (!polling_.empty()) {
    if (job_.oversubscribed && ready_.empty()) sched_yield();
    std::erase_if(polling_, [this](const Polling& each) {
      if (each.worthwhile != nullptr && !(*each.worthwhile)()) return false;
      ready_.push_back(each.task);
      return true;
    });
  }
  // A task may give up the library lock for a user's function, so it leaves the list first.
  while (!ready_.empty()) {
    Task* task = ready_.back();
    ready_.pop_back();
    task->Resume();
    happened = true;
  }
  return happened || !host.finished.empty() || !host.broken.empty();
}

bool Worker::Housekeep(bool supervisor_readable) {
  supervisor_.Housekeep(supervisor_readable);
  if (!departed_.empty()) GiveUpDeparted();
  // What the caller has armed may be gone.
  bool happened = std::exchange(replugged_, false);
  router_.Each([&](auto& transport, Route) { happened |= transport.Progress(); });
  last_housekeeping_ = Clock::now();
  happened |= rendezvous_.TakeOverShares();
  happened |= FailDoomed();
  if (happened) LibraryLock::WakeSleeper();
  return happened;
}

bool Worker::HousekeepIfDue(Clock::time_point now) {
  return now - last_housekeeping_ >
             (job_.oversubscribed ? kHousekeepWhenBusy : kHousekeepWhenIdle) &&
         Housekeep();
}

void Worker::Poll() {
  if (Progress()) return;
  // A program may test only now and then, so the count of polls is not enough of a guide here.
  const int64_t coarse_time = CoarseTime();
  const bool later = std::exchange(last_coarse_time_, coarse_time) != coarse_time;
  if (later) supervisor_.OnIdlePoll();
  if ((later || polls_ % 32 == 0) && HousekeepIfDue(Clock::now())) {
    Progress();
  } else if (job_.oversubscribed || LibraryLock::Contended()) {
    LibraryLock::Yield();
  }
}

bool Worker::HasWork() const { return HasOperations() || router_.host.expects_callers; }

bool Worker::HasOperations() const {
  return !posted_.empty() || !listening_.empty() || !rendezvous_.sides().empty() ||
         !backlog_.empty() || !ready_.empty() || !polling_.empty() || !direct_moves_.empty();
}

bool Worker::WorkInBackground(int bell, absl::FunctionRef<bool()> recalled) {
  return InBackground([&] { return waiter_.ServeInBackground(bell, recalled); });
}

bool Worker::InBackground(absl::FunctionRef<bool()> work) {
  if (std::exchange(in_background_, true)) return work();
  const bool worked = work();
  in_background_ = false;
  for (Task* task : std::exchange(deferred_, {})) NotifyOwner(*task);
  return worked;
}

}  // namespace ingot
