#include "core/runtime/failure_detector.h"

#include <poll.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace ingot {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kReadEvery(20);
// If a peer has died, the launcher knows why, and that is the better line to end the job with.
constexpr milliseconds kWaitForLauncher(500);
// A rank ends itself only once the launcher, if there is one, has had its turn.
constexpr milliseconds kLifeAfterGrace(700);

}  // namespace

absl::Status FailureDetector::Listen(bool readable) {
  absl::Status status;
  const bool tolerant = worker_.job().tolerates_faults;
  if (readable || tolerant || manager_.in_barrier() || Clock::now() - last_read_ > kReadEvery) {
    last_read_ = Clock::now();
    status = manager_.Poll(false);
  }
  const ProcessManager::Notices news = manager_.TakeNotices();
  if (news.wave) notices_.wave = news.wave;
  if (news.save) notices_.save = news.save;
  if (news.status) notices_.status = news.status;
  std::ranges::copy(news.revoked, std::back_inserter(notices_.revoked));
  std::ranges::copy(news.decisions, std::back_inserter(notices_.decisions));
  for (const ProcessName name : news.ended) deaths_.push_back({name});
  job_is_ending_ |= !news.ended.empty() && !tolerant;
  return status;
}

std::string FailureDetector::Describe(const Death& death, int peer) const {
  if (!death.message.empty()) return death.message;
  return absl::StrCat("rank ", death.name.rank,
                      worker_.job().IsForeign(peer) ? " of another job" : "", " has ended");
}

bool FailureDetector::SharesLauncher(int peer) const {
  const Job& job = worker_.job();
  return !job.IsForeign(peer) ||
         (job.launcher != 0 && worker_.table().Introduce(peer).launcher == job.launcher);
}

bool FailureDetector::IsDead(int peer) const {
  return std::ranges::count(deaths_, worker_.job().NameOf(peer), &Death::name) != 0;
}

void FailureDetector::GiveUpEndedRanks() {
  for (size_t i = given_up_; i < deaths_.size(); ++i) {
    const std::optional<int> peer = worker_.table().Find(deaths_[i].name);
    const bool gone = !peer || GiveUp(*peer, Describe(deaths_[i], *peer), false);
    if (gone && i == given_up_) ++given_up_;
  }
  const milliseconds grace(worker_.job().settings.grace_ms);
  if (first_loss_ && Clock::now() - first_loss_->first > grace + kLifeAfterGrace)
    worker_.Abort(1, first_loss_->second);
}

void FailureDetector::AwaitLauncher(absl::FunctionRef<bool()> done) {
  while (manager_.descriptor() >= 0 && !done()) {
    pollfd readable{.fd = manager_.descriptor(), .events = POLLIN};
    poll(&readable, 1, 10);
    if (const absl::Status status = Listen(true); !status.ok()) worker_.Abort(1, status.message());
  }
}

void FailureDetector::OnUnreachable(int peer, const std::string& message) {
  const Job& job = worker_.job();
  const Clock::time_point deadline = Clock::now() + kWaitForLauncher;
  if (SharesLauncher(peer)) {
    AwaitLauncher([&] { return job_is_ending_ || IsDead(peer) || Clock::now() > deadline; });
    // All must agree on who has failed, so no rank decides that by itself.
    if (job.tolerates_faults && !IsDead(peer)) {
      manager_.Warn(message, absl::StrCat(worker_.table().Describe(job.rank), ": ", message));
      manager_.Accuse(job.NameOf(peer));
      AwaitLauncher([&] { return IsDead(peer); });
    }
    if (!job_is_ending_ && !job.tolerates_faults && manager_.supervises())
      manager_.RequestAbort(1, absl::StrCat(worker_.table().Describe(job.rank), ": ", message));
  }
  if (!IsDead(peer)) deaths_.push_back({job.NameOf(peer), message});
  GiveUp(peer, message, true);
}

void FailureDetector::AbortUnlessLauncherWill() {
  if (first_loss_ && !job_is_ending_) worker_.Abort(1, first_loss_->second);
}

bool FailureDetector::GiveUp(int peer, const std::string& message, bool broken) {
  if (!worker_.Lose(peer, message, broken)) return false;
  if (!first_loss_ && worker_.is_doomed()) first_loss_ = {Clock::now(), message};
  return true;
}

}  // namespace ingot
