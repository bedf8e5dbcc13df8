// The transports of one worker, and the choice between them for each peer.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/component.h"
#include "core/pt2pt/peer_table.h"
#include "core/pt2pt/supervisor.h"
#include "transports/selected.h"

namespace ingot {

class Router {
 public:
  Router(const Job& job, PeerTable& peers, Supervisor& supervisor);

  // Opens the transports that `wanted` admits, and gives a component for each, linked or not.
  // Unless `with_layers`, one that is a layer over a usable one is opened only if it is named.
  std::vector<Component> Open(const Selection& wanted, bool with_layers = false);
  const Address& address() const { return address_; }
  // Closes them, and leaves this as it was made.
  static void Renew(Router& router, Supervisor& supervisor);
  // Connections are accepted only from now on, as checking one takes the job's secret.
  void StartAccepting() { polled_routes_ = open_routes_; }

  // The best transport that both ranks have and that joins them; both get the same answer.
  absl::StatusOr<Route> RouteTo(int peer, uint32_t among = ~0U);
  // The one to move to if that fails.
  std::optional<Route> FallbackTo(int peer);

  // Calls `visit(transport)` on one, or `visit(transport, route)` on each that is in use.
  template <class Visit>
  [[gnu::always_inline]] auto With(Route route, Visit&& visit) {
    return transports_.With(route, visit);
  }
  template <class Visit>
  [[gnu::always_inline]] void Each(Visit&& visit) {
    transports_.Each(polled_routes_, visit);
  }

  bool OwnRingIsEmpty() {
    return With(kSelfRoute, [](auto& transport) {
      if constexpr (requires { transport.empty(); }) return transport.empty();
      return false;
    });
  }

  TransportHost host;

 private:
  uint32_t polled_routes_ = 1U << kSelfRoute;  // A bit for each.
  uint32_t open_routes_ = 1U << kSelfRoute;
  Transports transports_;
  PeerTable& peers_;
  Address address_;
};

}  // namespace ingot
