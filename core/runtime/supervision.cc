// What the runtime does when its worker calls on it.
#include <algorithm>

#include "core/diagnostics/mismatch.h"
#include "core/pt2pt/router.h"
#include "core/runtime/runtime.h"

namespace ingot {
namespace {

// How many of the oldest unexpected messages are checked for a mismatch, while busy and while not.
constexpr size_t kCheckedWhenBusy = 32;
constexpr size_t kCheckedWhenIdle = 1024;

}  // namespace

void Runtime::Abort(int exit_code, absl::string_view message) {
  if (Observer::current != nullptr) Observer::current->OnAbort();
  manager_->Abort(exit_code, message);
}

void Runtime::Warn(const std::string& subject, const std::string& message) {
  if (leaving_ || worker_.job().settings.warn == ingot::Warn::kNone ||
      std::ranges::count(warned_of_, subject) != 0)
    return;
  warned_of_.push_back(subject);
  manager_->Warn(subject, message);
}

void Runtime::OnUnreachable(int peer, const std::string& message) {
  if (leaving_ && worker_.job().IsForeign(peer)) worker_.Lose(peer, message, true);
  if (leaving_) return;
  peer < 0 ? worker_.Abort(1, message) : failures_.OnUnreachable(peer, message);
}

void Runtime::AwaitJob() {
  if (manager_->joined()) return;
  Check(manager_->AwaitBarrier());
  router_->StartAccepting();
}

void Runtime::OnPeersChanged() {
  failures_.OnPeersChanged();
  if (!progress_thread_.running() && worker_.job().settings.progress && ProgressThread::Prepare())
    StartProgress();
}

void Runtime::Housekeep(bool readable) {
  // The launcher may hang up once the last barrier is over.
  if (const absl::Status status = failures_.Listen(readable); !leaving_ || manager_->in_barrier())
    Check(status);
  if (manager_->joined()) router_->StartAccepting();
  failures_.GiveUpEndedRanks();
  fault_tolerance_.Review();
  if (!saving_) ServeRequests();
}

DeadlockWatch::Phase Runtime::phase() const {
  return {.leaving = leaving_,
          .sessions_open = sessions_ != 0,
          .own_threads = progress_thread_.running() ? 1U : 0U};
}

void Runtime::OnIdlePoll() {
  // A launcher that is too old to have an id would take the report for a proof.
  if (worker_.job().launcher == 0) return;
  if (const auto polling =
          deadlock_watch_.ExaminePolling(phase(), failures_.notices().wave.value_or(0)))
    manager_->ReportBlocked(*polling);
}

void Runtime::OnLongWait(Sleeper& sleeper) {
  CheckCollectives(true);
  deadlock_watch_.ReportLongWait(sleeper, phase());
  if (!manager_->supervises()) return;
  if (const auto blocked =
          deadlock_watch_.Examine(sleeper, phase(), failures_.notices().wave.value_or(0)))
    manager_->ReportBlocked(*blocked);
}

void Runtime::OnHistoryTurn() { CheckCollectives(false); }

void Runtime::CheckCollectives(bool idle) {
  if (!worker_.job().settings.mismatch) return;
  if (const auto mismatch = FindMismatch(worker_, idle ? kCheckedWhenIdle : kCheckedWhenBusy))
    worker_.Abort(MPI_ERR_NOT_SAME, *mismatch);
}

}  // namespace ingot
