// Opens the transports, introduces the ranks to each other, and picks the route between two.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/component.h"
#include "core/bootstrap/bootstrap.h"
#include "transports/selected.h"

namespace ingot {

// Probes every component, linked or not, with the code that MPI_Init uses.
std::vector<Component> ProbeNode(const Settings& settings);

class Network {
 public:
  Network();

  // Collective over the job. Rank 0 prints the job's warnings.
  absl::Status Open();

  // The best transport that both ranks have and that joins them; both get the same answer.
  absl::StatusOr<Route> RouteTo(int peer, uint32_t among = ~0U);
  // The one to move to if that fails.
  std::optional<Route> FallbackTo(int peer);

  void WarnOnce(const std::string& device, const std::string& message);

  bool SharesHost(int peer);

  // "rank 3 on node7".
  std::string NameOf(int peer);

  Transports transports;
  uint32_t open_routes = 0;  // A bit for each.
  bool closing = false;      // Peers may be closing their rails, which is nothing to warn of.
  Bootstrap bootstrap;
  TransportHost host;

 private:
  // What a rank publishes.
  struct Card {
    std::string Serialize() const;
    static absl::StatusOr<Card> Parse(absl::string_view bytes);
    std::string AddressOn(absl::string_view transport) const;
    std::string TransportList() const;

    std::string host;
    uint64_t host_id = 0;
    std::vector<std::string> warnings;
    std::vector<std::string> addresses;  // Each transport's name, and then its address.
  };

  absl::Status Judge(const std::vector<Component>& components);
  absl::StatusOr<Card> CardOf(int peer);
  void PrintWarnings();

  Card own_card_;
  std::vector<std::string> warned_of_;
  absl::flat_hash_map<int, bool> shares_host_;
  // A new peer's card is asked for several times in a row.
  int cached_rank_ = -1;
  Card cached_card_;
};

}  // namespace ingot
