#include "core/mpi/env/runtime.h"

#include <unistd.h>

#include <cstdlib>

#include "core/mpi/common/quick.h"
#include "core/mpi/pt2pt/cleanup.h"

namespace ingot::mpi {

int GrantThreadLevel(int required) {
  const int level =
      std::min(required, LibraryLock::kAvailable ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED);
  quick::ReviewSizes();
  const absl::Status status =
      level == MPI_THREAD_MULTIPLE ? LibraryLock::Enable() : absl::OkStatus();
  if (!status.ok()) TheWorker().Abort(1, status.message());
  return level;
}

void AfterEnding() {
  quick::ReviewSizes();
  if (Runtime::Current() == nullptr) {
    DiscardBufferedSends();
    return DiscardFreedRequests();
  }
  // A forked child inherits the handler, but is no member of the job.
  static pid_t member = 0;
  if (std::exchange(member, getpid()) != 0) return;
  std::atexit([] {
    if (member != getpid()) return;
    const LibraryLock::Held held;
    Runtime::OnExit();
    AfterEnding();
  });
}

}  // namespace ingot::mpi
