// The processes that a worker can reach. A process is named by its job and its rank there; all
// other code knows it by its index here, which for the ranks of this job is their rank.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/job.h"

namespace ingot {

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

// All that it takes to reach a process of another job.
struct Introduction {
  ProcessName name;
  Secret secret;
  uint64_t launcher;
  int64_t node;
};

class PeerTable {
 public:
  // For the ranks of this job, `lookup` gives a serialized address. `node_of` may guide only
  // tuning.
  PeerTable(const Job& job, std::function<absl::StatusOr<std::string>(int)> lookup,
            std::function<int(int)> node_of)
      : job_(job), lookup_(std::move(lookup)), node_of_(std::move(node_of)) {}

  int size() const { return job_.size + static_cast<int>(foreigners_.size()); }
  bool has_met_others() const { return !foreigners_.empty(); }
  std::optional<int> Find(ProcessName name) const;
  // Returns its index, which is new unless it is known already.
  int Add(const Introduction& introduction, std::string address);
  void Remove(int peer);
  Introduction Introduce(int peer) const;
  // Whether it is a foreigner that has not been disconnected since it was last introduced.
  bool IsConnected(int peer) const { return At(peer).connected; }
  void Disconnect(int peer) { foreigners_[peer - job_.size].connected = false; }

  absl::StatusOr<Address> AddressOf(int peer);
  // The ranks have published new ones.
  void ForgetAddresses() {
    cached_peer_ = -1;
    shares_host_.clear();
  }
  // Processes of different jobs count as being on different nodes.
  uint64_t NodeOf(int peer) const;
  bool SharesHost(int peer);
  // "rank 3 on node7".
  std::string Describe(int peer);

 private:
  struct Foreigner {
    Introduction introduction;
    std::string address;
    bool connected;
  };

  const Foreigner& At(int peer) const { return foreigners_[peer - job_.size]; }

  const Job& job_;
  std::function<absl::StatusOr<std::string>(int)> lookup_;
  std::function<int(int)> node_of_;
  std::vector<Foreigner> foreigners_;
  std::set<int> vacant_;
  std::map<ProcessName, int> index_of_;
  absl::flat_hash_map<int, bool> shares_host_;
  // A new peer's address is asked for several times in a row.
  int cached_peer_ = -1;
  Address cached_address_;
};

}  // namespace ingot
