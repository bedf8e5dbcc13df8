#include "core/bootstrap/process_manager.h"

#include <unistd.h>

#include <cstdio>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/bootstrap/pmi_manager.h"
#include "core/bootstrap/pmix_manager.h"
#include "core/bootstrap/singleton.h"

namespace ingot {

std::unique_ptr<ProcessManager> ProcessManager::Connect() {
  const auto settings = Settings::FromEnvironment();
  auto manager = NewSingleton(LoneJob(settings.value_or(Settings())));
  // The launcher comes first, so that it prints a wrong setting once rather than for every rank.
  auto launched = ConnectToPmix(manager->job_);
  if (launched.ok() && *launched == nullptr) launched = ConnectToPmi(manager->job_);
  if (launched.ok() && *launched != nullptr) manager = std::move(*launched);
  if (!settings.ok() || !launched.ok()) {
    manager->Abort(1,
                   absl::StrCat("rank ", manager->job_.rank, " on ", manager->job_.host, ": ",
                                (settings.ok() ? launched.status() : settings.status()).message()));
  }
  return manager;
}

absl::Status ProcessManager::Publish(absl::string_view address) {
  own_address_ = std::string(address);
  return absl::OkStatus();
}

absl::Status ProcessManager::AwaitBarrier() {
  absl::Status status;
  while (status.ok() && in_barrier()) status = Poll(true);
  return status;
}

absl::StatusOr<int> ProcessManager::Spawn(const SpawnRequest&) {
  return absl::UnimplementedError(
      "the launcher of this job cannot spawn for Ingot; start the job with Ingot's mpiexec");
}

void ProcessManager::Warn(absl::string_view, absl::string_view message) {
  Say(absl::StrCat("warning: ", message));
}

void ProcessManager::RequestAbort(int, absl::string_view message) {
  std::fflush(nullptr);
  Say(message);
}

void ProcessManager::Abort(int exit_code, absl::string_view message) {
  RequestAbort(exit_code, message);
  _exit(exit_code);
}

}  // namespace ingot
