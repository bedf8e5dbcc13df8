// The launcher's side of PMI-1.1: a key-value store and a barrier. It does no input or output.
//
// It adds these for Ingot's own ranks:
//   the greeting            has the job's secret, and says whether the host is crowded
//   get wait=1 [rank=R]     is answered when the key is put, or fails once rank R has exited
//   barrier_in leaving=1    a second barrier, at which ranks that have exited count as arrived
//   listen                  asks for notices: ended=R,R,... for deaths, earlier ones too; wave=N
//   blocked, warn           reports for finding deadlocks, and warnings to print once
//   attach bytes=B          adds to the attachment of the next command
// What concerns more than this job, such as spawn, goes to the `extension`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/job.h"
#include "core/bootstrap/pmi_wire.h"
#include "tools/run/deadlock.h"

namespace ingot::run {

// Why a job must end. The message starts with "rank R on HOST".
struct Failure {
  int exit_code;
  std::string message;
  bool final = false;  // Starting the job again could not help.
};

class PmiServer {
 public:
  struct Rank {
    std::string name;  // "rank 3 on node7"
    int node = 0;
    int program = 0;
    bool crowded = false;

    int joins =
        0;  // A rank may run several programs in turn, or open a session after MPI_Finalize.
    bool initialized = false;
    bool takes_notices = false;
    bool finalized = false;
    bool in_barrier = false;
    bool leaving = false;  // In the second barrier.
    bool exited = false;
    std::string input;
    std::string attachment;
  };

  PmiServer(std::vector<Rank> ranks, std::function<void(int rank, const std::string& line)> reply);

  Rank& rank(int index) { return ranks_[index]; }
  const std::vector<Rank>& ranks() const { return ranks_; }
  uint64_t job_id() const { return Job{.secret = secret_}.id(); }

  // More fields for the greeting, each with a blank before it.
  std::string greeting;
  // If so, every barrier counts the ranks that have exited.
  bool tolerates_faults = false;
  // Serves a command that this class does not know, or returns false.
  std::function<bool(int rank, const PmiLine& line, const std::string& attachment)> extension;
  void Reply(int index, absl::string_view command) const;

  // Takes bytes from a rank, and answers each whole line.
  std::optional<Failure> Receive(int index, absl::string_view bytes);
  // Notes that a rank has exited, with status 0 or after `finalize`. A failure makes that a death.
  std::optional<Failure> Ended(int index);
  // Notes that a rank has died or is lost, and whether the others are to be told.
  void Died(int index, bool announce);
  // Deaths are gathered until this is called, as they tend to come together.
  void AnnounceDeaths();
  // Tells every rank that is in MPI something unasked.
  void Notify(absl::string_view fields);
  // The same, and also those that listen later.
  void Post(const std::string& fields);
  void LookForDeadlock();
  std::vector<std::string> TakeWarnings() { return std::exchange(warnings_, {}); }

 private:
  struct Waiter {
    int rank;
    std::optional<int> putter;
  };

  std::optional<Failure> Serve(int index, const PmiLine& line);
  void Put(absl::string_view key, absl::string_view value);
  void Get(int index, const PmiLine& line);
  void NoteExit(int index);
  void EndLeavingIfComplete();
  std::string DescribeWaits() const;
  std::optional<Failure> EnterBarrier(int index);
  std::optional<Failure> CheckBarrierCanEnd() const;

  std::vector<Rank> ranks_;
  std::function<void(int, const std::string&)> reply_;
  absl::flat_hash_map<std::string, std::string> store_;
  absl::flat_hash_map<std::string, std::vector<Waiter>> waiters_;  // By key.
  Secret secret_ = RandomSecret();
  std::vector<int> unannounced_;  // Deaths.
  std::vector<std::string> posted_;
  size_t exited_ = 0;
  size_t leaving_ = 0;  // Without those that have exited.
  DeadlockFinder finder_;
  std::vector<std::string> warnings_;
  size_t waiting_ = 0;
  int first_ended_ = -1;
};

}  // namespace ingot::run
