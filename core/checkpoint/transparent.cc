// A rank's part in saving its job while the program knows nothing of it, and in going on from
// there.
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "core/checkpoint/process/process.h"
#include "core/runtime/runtime.h"
#include "platform/memory.h"

namespace ingot {
namespace {

using Step = SaveRound::Step;

absl::Status InTheNameOf(const Job& job, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("rank ", job.rank, " on ", job.host, ": ", status.message())};
}

absl::Status CheckProgram() {
  if (!Accelerator::kLinked) return image::CheckProgram();
  return absl::FailedPreconditionError(
      "its Ingot has CUDA, and device memory cannot be saved; use a build without --cuda, or the "
      "calls in ingot.h");
}

// Counts that are the same in two waves were all true at one moment between them.
absl::Status Quiesce(Worker& worker, ProcessManager& manager, int save) {
  absl::Status obstacle = CheckProgram();
  if (worker.table().has_met_others())
    obstacle = absl::FailedPreconditionError("it has been connected to another job");
  for (std::optional<SaveRound> last;;) {
    worker.Settle();
    const auto all = manager.Meet({save, Step::kSettle, worker.records_sent(),
                                   worker.records_received(), worker.IsQuiet() ? 0U : 1U},
                                  InTheNameOf(worker.job(), obstacle));
    if (!all.ok()) return all.status();
    if (std::exchange(last, *all) == *all && all->sent == all->received && all->busy == 0) break;
  }
  // No link may close while its other end is still polled.
  return manager.Meet({save, Step::kClose}, absl::OkStatus()).status();
}

void SaveRank(Runtime& runtime, int save) {
  ProcessManager& manager = runtime.process_manager();
  const Job& job = manager.job();
  if (!Quiesce(runtime.worker(), manager, save).ok()) return;
  runtime.CloseTransports();
  const Clock::time_point saved_at = Clock::now();
  const absl::StatusOr<bool> restored =
      image::Save(image::PathIn(image::FolderOfSave(job.saves, save), job.rank),
                  {.rank = job.rank, .ranks = job.size}, manager.descriptor());
  if (restored.value_or(false)) {
    Clock::offset += saved_at - Clock::now();
    manager.Rejoin();
    save = SaveRound::kRestoring;
  } else {
    manager.Meet({save, Step::kWritten}, InTheNameOf(job, restored.status())).IgnoreError();
  }
  runtime.ReopenTransports([&] {
    manager.Meet({save, Step::kReopened}, absl::OkStatus()).IgnoreError();
  });
}

// It runs before the program's own constructors, whose work the image has already.
[[gnu::constructor(102)]] void RestoreIfAsked() {
  if (std::getenv(kSavesVariable) == nullptr) return;
  Runtime::save_rank = SaveRank;
  Runtime::obstacle_to_saving = CheckProgram;
  if (CheckProgram().ok()) image::NoteStart();
  const std::string folder(absl::NullSafeStringView(std::getenv(kRestoreVariable)));
  if (folder.empty()) return;
  unsetenv(kRestoreVariable);
  const auto manager = ProcessManager::Connect();
  const Job& job = manager->job();
  // The image takes these for done.
  platform::EnableThreadFence();
  platform::EnableRemoteFence();
  image::Restore(image::PathIn(folder, job.rank), job.rank, [&](const absl::Status& own) {
    return manager->Meet({SaveRound::kRestoring, Step::kChecked}, InTheNameOf(job, own)).status();
  }).IgnoreError();
  _exit(1);  // The launcher has said why.
}

}  // namespace
}  // namespace ingot
