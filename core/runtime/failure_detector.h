// Learns of processes that have ended, from the launcher or from a broken link, and has the worker
// give them up. Unless the job tolerates faults, a loss under its launcher dooms it, but the
// operations that it touches fail first, so that they return.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/bootstrap/process_manager.h"
#include "core/pt2pt/worker.h"

namespace ingot {

class FailureDetector {
 public:
  struct Death {
    ProcessName name;
    std::string message;  // Empty if the launcher has told of it.
  };

  FailureDetector(Worker& worker, ProcessManager& manager) : worker_(worker), manager_(manager) {}

  // Reads the launcher's notices, if it is `readable` or has not been read for a while.
  absl::Status Listen(bool readable);
  // What Listen has read, but for deaths.
  ProcessManager::Notices& notices() { return notices_; }
  // Also ends this process once it has outlived a loss by its grace.
  void GiveUpEndedRanks();
  // A process may be introduced after its death.
  void OnPeersChanged() { given_up_ = 0; }
  void OnUnreachable(int peer, const std::string& message);
  // For a rank that is leaving: a loss that the launcher has not heard of must still end the job.
  void AbortUnlessLauncherWill();

  // Those that the launcher tells of are in the same order on every rank.
  const std::vector<Death>& deaths() const { return deaths_; }
  std::string Describe(const Death& death, int peer) const;
  bool SharesLauncher(int peer) const;
  bool job_is_ending() const { return job_is_ending_; }

 private:
  bool IsDead(int peer) const;
  void AwaitLauncher(absl::FunctionRef<bool()> done);
  bool GiveUp(int peer, const std::string& message, bool broken);

  Worker& worker_;
  ProcessManager& manager_;
  ProcessManager::Notices notices_;
  std::vector<Death> deaths_;
  size_t given_up_ = 0;  // Of `deaths_`.
  bool job_is_ending_ = false;
  std::optional<std::pair<Clock::time_point, std::string>> first_loss_;
  Clock::time_point last_read_;
};

}  // namespace ingot
