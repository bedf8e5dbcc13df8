// Long waits explain themselves, and a rank that is blocked says so to the launcher, which decides
// whether the job is deadlocked (see tools/run/deadlock.h).
#pragma once

#include <optional>
#include <set>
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

  // The same for a program that has only tested for a while. Call it when a test finds nothing.
  std::optional<ProcessManager::Blocked> ExaminePolling(Phase phase, int wave);
  // For a thread that is inside MPI.
  RankStatus Status(Phase phase) const;

  // Generalised requests that are not complete. Anything in the process might complete one.
  int64_t outside_work = 0;

 private:
  bool IsBlocked(Phase phase) const;
  // What is pending, in words. It adds the ranks that are named to `awaited`.
  std::string ListPending(Phase phase, std::set<int>& awaited) const;
  std::string Describe(Phase phase) const;
  std::optional<ProcessManager::Blocked> Report(Phase phase, int wave, bool polling);

  const Worker& worker_;
  std::optional<ProcessManager::Blocked> last_;
  // The present run of tests that have found nothing.
  Clock::time_point polling_since_;
  Clock::time_point last_poll_;
  const char* polling_call_ = "";
  uint32_t records_when_polling_ = 0;
};

}  // namespace ingot
