// The processes that a worker can reach. A process is named by its job and its rank there; all
// other code knows it by its index here, which for the ranks of this job is their rank.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/job.h"

namespace ingot {

struct ProcessName {
  static constexpr uint64_t kOwnJob = 0;

  bool operator==(const ProcessName&) const = default;

  uint64_t job;
  int rank;
};

// What a process publishes, so that others can connect to it.
struct Address {
  std::string Serialize() const;
  static absl::StatusOr<Address> Parse(absl::string_view bytes);
  // Empty if it lacks that transport.
  std::string On(absl::string_view transport) const;
  std::string TransportList() const;

  std::string host;
  uint64_t host_id = 0;
  std::vector<std::string> warnings;
  std::vector<std::string> transports;  // Each one's name, and then its own address.
};

class PeerTable {
 public:
  // `lookup` gives a process's serialized address. `node_of` may guide only tuning.
  PeerTable(const Job& job, std::function<absl::StatusOr<std::string>(ProcessName)> lookup,
            std::function<int(ProcessName)> node_of)
      : job_(job), lookup_(std::move(lookup)), node_of_(std::move(node_of)) {}

  int size() const { return job_.size + static_cast<int>(added_.size()); }
  // Returns its index, which is new unless it is known already.
  int Add(ProcessName name);

  absl::StatusOr<Address> AddressOf(int peer);
  int NodeOf(int peer) const { return node_of_(NameAt(peer)); }
  bool SharesHost(int peer);
  // "rank 3 on node7".
  std::string Describe(int peer);

 private:
  ProcessName NameAt(int peer) const {
    return peer < job_.size ? ProcessName{ProcessName::kOwnJob, peer} : added_[peer - job_.size];
  }

  const Job& job_;
  std::function<absl::StatusOr<std::string>(ProcessName)> lookup_;
  std::function<int(ProcessName)> node_of_;
  std::vector<ProcessName> added_;
  absl::flat_hash_map<std::pair<uint64_t, int>, int> index_of_;
  absl::flat_hash_map<int, bool> shares_host_;
  // A new peer's address is asked for several times in a row.
  int cached_peer_ = -1;
  Address cached_address_;
};

}  // namespace ingot
