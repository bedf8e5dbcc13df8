// What started this process, and introduces the ranks of its job to each other. The defaults suit a
// job of one rank with no launcher; a launcher's protocol overrides them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/bootstrap/requests.h"

namespace ingot {

class ProcessManager {
 public:
  enum class Barrier : uint8_t {
    kStart,     // After Publish, so that every rank is known to be there.
    kFinalize,  // Every rank enters it.
    kExit,      // The same, but a launcher that can counts those that have exited.
  };

  // What the launcher has said unasked.
  struct Notices {
    std::vector<ProcessName> ended;
    std::vector<std::pair<uint64_t, uint64_t>> revoked;  // As they were given to Revoke.
    std::vector<Ballot> decisions;
    std::optional<int> wave;  // It asks blocked ranks to report again, under this number.
    std::optional<int> save;
    std::optional<int> status;
  };

  // A rank's part in the launcher's search for a deadlock.
  struct Blocked {
    bool operator==(const Blocked&) const = default;

    std::string state;  // Changes whenever the rank stirs.
    int32_t balance;    // Records sent, less those received.
    int wave;
    bool polling;  // In a loop of tests, which it may leave by itself.
    std::string description;
  };

  // Ends the process with a message if it cannot, or if a setting is wrong.
  static std::unique_ptr<ProcessManager> Connect();

  explicit ProcessManager(Job job) : job_(std::move(job)) {}
  ProcessManager(const ProcessManager&) = delete;
  virtual ~ProcessManager() = default;

  const Job& job() const { return job_; }
  // Launchers get this wrong for odd layouts, so it may guide only tuning.
  virtual int NodeOf(int rank) const { return rank; }
  // Which of the job's programs this is.
  virtual std::optional<int> ApplicationNumber() { return std::nullopt; }
  // Whether it is Ingot's own launcher, which tells of deaths and looks for deadlocks.
  virtual bool supervises() const { return false; }

  // Waits for no other rank.
  virtual absl::Status Publish(absl::string_view address);
  // Waits until that rank has published.
  virtual absl::StatusOr<std::string> AddressOf(int /*rank*/) { return own_address_; }
  // Whether the job's secret is known, which under some launchers takes every rank's Publish.
  virtual bool joined() const { return true; }

  // The last barrier must be over. AddressOf may have to wait for this one's end.
  virtual absl::Status EnterBarrier(Barrier /*which*/) { return absl::OkStatus(); }
  virtual bool in_barrier() const { return false; }
  absl::Status AwaitBarrier();
  // Any rank may raise the flag before the barrier of kFinalize, and all see that after it.
  virtual void RaiseFlag() { flag_ = true; }
  virtual bool FlagIsRaised() { return flag_; }

  // Reads what the launcher has sent, for which `descriptor` is readable. Fails if it has gone.
  virtual absl::Status Poll(bool /*wait*/) { return absl::OkStatus(); }
  virtual int descriptor() const { return -1; }
  virtual Notices TakeNotices() { return {}; }
  virtual void ReportBlocked(const Blocked& /*report*/) {}

  virtual void ReportStatus(int /*number*/, const RankStatus& /*status*/) {}

  // For a job that may be saved, which only Ingot's launcher starts.

  // Waits for all ranks, and gives their sums, or the first problem of any.
  virtual absl::StatusOr<SaveRound> Meet(const SaveRound& own, const absl::Status& /*problem*/) {
    return own;
  }
  // For a restored process: takes up with its new launcher, host and settings.
  virtual void Rejoin() {}

  // For a job that tolerates faults, which only Ingot's launcher starts.

  // Returns once all that the launcher has said so far is among the notices.
  virtual void CatchUp() {}
  // The launcher ends that process, or else this one, and tells of it.
  virtual void Accuse(ProcessName /*unreachable*/) {}
  // Every rank under the launcher gets a notice.
  virtual void Revoke(uint64_t /*context*/, uint64_t /*members*/) {}
  virtual void Cast(const Ballot& /*ballot*/) {}

  // Other jobs.

  virtual int UniverseSize() { return job_.size; }
  // Returns a number by which to ask whether it has failed to start, and why.
  virtual absl::StatusOr<int> Spawn(const SpawnRequest& request);
  virtual std::optional<std::string> TakeSpawnFailure(int /*number*/) { return std::nullopt; }
  virtual bool spawned() const { return false; }
  // For rank 0 of such a job, once all of its ranks are running.
  virtual absl::StatusOr<std::string> ParentPort() { return ""; }
  // The names that all jobs under this launcher share. Each says whether it could.
  virtual bool PublishName(absl::string_view /*service*/, absl::string_view /*port*/) {
    return true;
  }
  virtual bool UnpublishName(absl::string_view /*service*/) { return false; }
  virtual std::optional<std::string> LookUpName(absl::string_view /*service*/) {
    return std::nullopt;
  }

  // Ingot's launcher prints the first warning on each subject; under others every rank does.
  virtual void Warn(absl::string_view subject, absl::string_view message);
  // Asks the launcher to end the job. Ingot's prints only the first such message.
  virtual void RequestAbort(int exit_code, absl::string_view message);
  // The same, and it ends this process too.
  [[noreturn]] void Abort(int exit_code, absl::string_view message);
  // After this the process may exit, or Connect again.
  virtual void Finalize() {}

 protected:
  Job job_;
  std::string own_address_;
  bool flag_ = false;
};

}  // namespace ingot
