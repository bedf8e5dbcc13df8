// Learns of ranks that have ended, from the launcher or from a broken link, and has the worker give
// them up. A loss dooms the job, but the operations that it touches fail first, so that they
// return.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/bootstrap/process_manager.h"
#include "core/pt2pt/worker.h"

namespace ingot {

class FailureDetector {
 public:
  FailureDetector(Worker& worker, ProcessManager& manager) : worker_(worker), manager_(manager) {}

  // Reads the launcher's notices, if it is `readable` or has not been read for a while.
  absl::Status Listen(bool readable);
  // Also ends this process once it has outlived a loss by its grace.
  void GiveUpEndedRanks();
  void OnUnreachable(int peer, const std::string& message);
  // For a rank that is leaving: a loss that the launcher has not heard of must still end the job.
  void AbortUnlessLauncherWill();

  bool job_is_ending() const { return job_is_ending_; }
  // The last that the launcher has announced in its search for a deadlock.
  int wave() const { return wave_; }

 private:
  bool GiveUp(int peer, const std::string& message, bool broken);

  Worker& worker_;
  ProcessManager& manager_;
  std::vector<int> ended_;  // As the launcher tells, and not yet given up.
  bool job_is_ending_ = false;
  int wave_ = 0;
  std::optional<std::pair<Clock::time_point, std::string>> first_loss_;
  Clock::time_point last_read_;
};

}  // namespace ingot
