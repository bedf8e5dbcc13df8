// What is asked of a rank from outside its program: a profile, its status, or a save.
#include "core/pt2pt/router.h"
#include "core/runtime/runtime.h"

namespace ingot {

void Runtime::CloseTransports() {
  if (Observer::current != nullptr) Observer::current->Detach(false);
  worker_.Unplug();
  Router::Renew(*router_, *this);
}

void Runtime::ReopenTransports(absl::FunctionRef<void()> meet) {
  progress_thread_.notices = manager_->descriptor();
  OpenTransports();
  meet();
  worker_.Replug();
  AttachObserver();
}

Observer* Runtime::Observe() {
  if (Observer::current != nullptr) return Observer::current;
  Observer::current = NewObserver();
  if (Observer::current == nullptr) return nullptr;
  LibraryLock::Hook();
  if (current_ != nullptr) current_->AttachObserver();
  return Observer::current;
}

void Runtime::AttachObserver() {
  if (Observer::current == nullptr) return;
  Check(Observer::current->Attach(worker_, *manager_, progress_thread_.running()));
  progress_thread_.is_due = +[] { return Observer::current->IsDue(); };
}

void Runtime::ServeRequests() {
  if (Observer::current != nullptr && Observer::current->IsDue()) Observer::current->Write(false);
  if (const auto number = std::exchange(failures_.notices().status, std::nullopt)) {
    RankStatus status = deadlock_watch_.Status(phase());
    if (own_presence.helper && status.state != "polling")
      status = {"computing", "", Milliseconds(progress_thread_.absence())};
    manager_->ReportStatus(*number, status);
  }
  const int save = std::exchange(failures_.notices().save, std::nullopt).value_or(0);
  if (save <= last_save_) return;  // The launcher asks again until all have come.
  last_save_ = save;
  if (save_rank == nullptr) {
    const auto refusal =
        absl::UnimplementedError("the program's Ingot was built with --checkpoint=false");
    return manager_->Meet({save, SaveRound::Step::kSettle}, refusal).IgnoreError();
  }
  saving_ = true;
  worker_.InBackground([&] { return save_rank(*this, save), true; });
  saving_ = false;
}

}  // namespace ingot
