// The launcher's side of PMI-1.1: a key-value store and a barrier. It does no input or output.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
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

    bool initialized = false;
    bool takes_notices = false;
    bool finalized = false;
    bool in_barrier = false;
    std::string input;
  };

  PmiServer(std::vector<Rank> ranks, std::function<void(int rank, const std::string& line)> reply);

  Rank& rank(int index) { return ranks_[index]; }

  // Takes bytes from a rank, and answers each whole line.
  std::optional<Failure> Receive(int index, absl::string_view bytes);
  // Notes that a rank has exited with status 0.
  std::optional<Failure> Ended(int index);
  // Tells every rank that is in MPI something unasked.
  void Notify(absl::string_view fields);
  void LookForDeadlock();
  std::vector<std::string> TakeWarnings() { return std::exchange(warnings_, {}); }

 private:
  std::optional<Failure> Serve(int index, const PmiLine& line);
  Failure DescribeDeadlock() const;
  std::optional<Failure> EnterBarrier(int index);
  std::optional<Failure> CheckBarrierCanEnd() const;

  std::vector<Rank> ranks_;
  std::function<void(int, const std::string&)> reply_;
  absl::flat_hash_map<std::string, std::string> store_;
  DeadlockFinder finder_;
  std::vector<std::string> warnings_;
  size_t waiting_ = 0;
  int first_ended_ = -1;
};

}  // namespace ingot::run
