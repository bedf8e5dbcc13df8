// Long waits explain themselves, and a rank that is blocked says so to the launcher, which decides
// whether the job is deadlocked (see tools/run/deadlock.h).
#pragma once

#include <optional>
#include <string>

#include "core/bootstrap/process_manager.h"
#include "core/pt2pt/worker.h"

namespace ingot {

class DeadlockWatch {
 public:
  struct Phase {
    bool leaving;  // In the last barrier of MPI_Finalize, or of an exit.
    bool sessions_open;
    size_t own_threads;  // Those of the library's, which act only on what has been started.
  };

  explicit DeadlockWatch(const Worker& worker) : worker_(worker) {}

  // Prints what is pending, once, if INGOT_WAIT_REPORT asks for that.
  void ReportLongWait(Sleeper& sleeper, Phase phase) const;
  // A report, if this rank is blocked and has not said so in these words.
  std::optional<ProcessManager::Blocked> Examine(const Sleeper& sleeper, Phase phase, int wave);

  // Generalised requests that are not complete. Anything in the process might complete one.
  int64_t outside_work = 0;

 private:
  bool IsBlocked(Phase phase) const;
  std::string Describe(Phase phase) const;

  const Worker& worker_;
  std::optional<ProcessManager::Blocked> last_;
};

}  // namespace ingot
