// Finds this process's place in its job, and lets ranks publish a card for the others to fetch.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/bootstrap/pmi_client.h"
#include "core/bootstrap/pmi_wire.h"

namespace ingot {

class Bootstrap {
 public:
  // With no launcher, the job is this process alone.
  absl::Status Join();

  // Publishes `card`, waits for every rank to do so, and learns the job's secret.
  absl::Status Exchange(absl::string_view card);
  absl::StatusOr<std::string> CardOf(int rank);

  const Job& job() const { return job_; }
  const NodeMap& nodes() const { return nodes_; }
  // Null with no launcher.
  PmiClient* launcher() { return pmi_ ? &*pmi_ : nullptr; }

  bool own_launcher() const { return pmi_ && pmi_->greeting()["launcher"] == "ingot"; }

  // Ingot's launcher prints the first warning on each subject; under others every rank does.
  void Warn(absl::string_view subject, absl::string_view message);
  // Asks the launcher to end the job.
  void Condemn(int exit_code, absl::string_view message);
  // Ends the whole job. Ingot's launcher prints the first such message only.
  [[noreturn]] void Abort(int exit_code, absl::string_view message);

 private:
  void LearnLayout();
  absl::Status PutBytes(const std::string& key, absl::string_view bytes);
  absl::StatusOr<std::string> GetBytes(const std::string& key);

  Job job_;
  NodeMap nodes_;
  std::optional<PmiClient> pmi_;
  std::string prefix_;  // Of its keys.
  std::string own_card_;
};

}  // namespace ingot
