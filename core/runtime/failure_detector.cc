#include "core/runtime/failure_detector.h"

#include <poll.h>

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
  if (readable || manager_.in_barrier() || Clock::now() - last_read_ > kReadEvery) {
    last_read_ = Clock::now();
    status = manager_.Poll(false);
  }
  const ProcessManager::Notices notices = manager_.TakeNotices();
  wave_ = notices.wave.value_or(wave_);
  ended_.insert(ended_.end(), notices.ended.begin(), notices.ended.end());
  job_is_ending_ |= !notices.ended.empty();
  return status;
}

void FailureDetector::GiveUpEndedRanks() {
  std::erase_if(ended_, [this](int rank) {
    return GiveUp(rank, absl::StrCat("rank ", rank, " has ended"), false);
  });
  const milliseconds grace(worker_.job().settings.grace_ms);
  if (first_loss_ && Clock::now() - first_loss_->first > grace + kLifeAfterGrace)
    worker_.Abort(1, first_loss_->second);
}

void FailureDetector::OnUnreachable(int peer, const std::string& message) {
  const Clock::time_point deadline = Clock::now() + kWaitForLauncher;
  while (manager_.descriptor() >= 0 && !job_is_ending_ && Clock::now() < deadline) {
    pollfd readable{.fd = manager_.descriptor(), .events = POLLIN};
    poll(&readable, 1, 10);
    if (const absl::Status status = Listen(true); !status.ok()) worker_.Abort(1, status.message());
  }
  if (!job_is_ending_ && manager_.supervises())
    manager_.RequestAbort(
        1, absl::StrCat(worker_.table().Describe(worker_.job().rank), ": ", message));
  GiveUp(peer, message, true);
}

void FailureDetector::AbortUnlessLauncherWill() {
  if (first_loss_ && !job_is_ending_) worker_.Abort(1, first_loss_->second);
}

bool FailureDetector::GiveUp(int peer, const std::string& message, bool broken) {
  if (!worker_.Lose(peer, message, broken)) return false;
  if (!first_loss_) first_loss_ = {Clock::now(), message};
  return true;
}

}  // namespace ingot
