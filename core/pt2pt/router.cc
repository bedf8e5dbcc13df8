#include "core/pt2pt/router.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/build_info.h"
#include "platform/adapters.h"

namespace ingot {
namespace {

constexpr uint32_t kNetworkRoutes = (1U << kSelfRoute) - 1;

Component NotLinked(absl::string_view name) {
  Component missing{.name = std::string(name), .linked = false, .absent = true};
  missing.problem = {"it is not linked into this build",
                     absl::StrCat("build with --transports=", kBuildInfo.transports, ",", name)};
  const std::string adapter = name == "ofi" ? platform::FindLibfabricAdapter() : "";
  missing.absent = adapter.empty();
  if (!missing.absent) missing.problem.reason += ", and " + adapter + " needs it";
  return missing;
}

bool MayOpen(absl::string_view name, const Job& job) {
  static int first_opened_after[2] = {-1, -1};
  if (job.saves.empty() || (name != "udapl" && name != "ofi")) return true;
  int& first = first_opened_after[name == "ofi" ? 1 : 0];
  if (first < 0) first = job.restores;
  return first == job.restores;
}

}  // namespace

Router::Router(const Job& job, PeerTable& peers, Supervisor& supervisor)
    : host{.job = job,
           .address_of =
               [&peers](int peer, absl::string_view transport) {
                 return peers.AddressOf(peer).value_or(Address()).On(transport);
               },
           .name_of = [&peers](int peer) { return peers.Describe(peer); },
           .has_fallback = [this](int peer) { return FallbackTo(peer).has_value(); },
           .warn = [&supervisor](const std::string& device,
                                 const std::string& message) { supervisor.Warn(device, message); }},
      peers_(peers),
      address_{job.host, job.host_id} {}

void Router::Renew(Router& router, Supervisor& supervisor) {
  const Job& job = router.host.job;
  PeerTable& peers = router.peers_;
  std::destroy_at(&router);
  std::construct_at(&router, job, peers, supervisor);
  router.transports_.Each(kNetworkRoutes, [](auto& transport, Route) {
    if constexpr (OutlivesItself<decltype(transport)>) transport.ReleaseProcess();
  });
}

std::vector<Component> Router::Open(const Selection& wanted, bool with_layers) {
  With(kSelfRoute, [&](auto& transport) { transport.Open(host); });
  std::vector<Component> components;
  for (const absl::string_view name : TransportNames()) {
    if (!wanted.Admits(name)) continue;
    Component& found = components.emplace_back(NotLinked(name));
    transports_.Each(kNetworkRoutes, [&](auto& transport, Route route) {
      if (transport.kName != name) return;
      if constexpr (IsLayer<decltype(transport)>) {
        const auto below = std::ranges::find(components, transport.kLayerOver, &Component::name);
        if (!with_layers && !wanted.Demands(name) && below != components.end() && below->usable) {
          found = {.name = found.name};
          return;
        }
      }
      if (!MayOpen(name, host.job)) {
        found = {.name = found.name,
                 .problem = {"its library cannot start again in a restored process",
                             "restart over verbs or tcp"}};
        return;
      }
      found = transport.Open(host);
      if (!found.usable) return;
      open_routes_ |= 1U << route;
      address_.transports.insert(address_.transports.end(),
                                 {std::string(name), transport.Address()});
    });
  }
  return components;
}

absl::StatusOr<Route> Router::RouteTo(int peer, uint32_t among) {
  if (peer == host.job.rank) return kSelfRoute;
  const auto theirs = peers_.AddressOf(peer);
  if (!theirs.ok()) return theirs.status();
  std::optional<Route> best;
  transports_.Each(open_routes_ & kNetworkRoutes & among, [&](auto& transport, Route route) {
    if (!best && transport.Joins(address_.On(transport.kName), theirs->On(transport.kName)))
      best = route;
  });
  if (best) return *best;
  return absl::NotFoundError(absl::StrCat(
      "no transport joins them: this rank has ", address_.TransportList(), " and that one has ",
      theirs->TransportList(), "; check INGOT_TRANSPORTS and 'ingot probe'"));
}

std::optional<Route> Router::FallbackTo(int peer) {
  const Route first = RouteTo(peer).value_or(kSelfRoute);
  if (!With(first, [](auto& transport) { return FailsOver<decltype(transport)>; }))
    return std::nullopt;
  uint32_t others = 0;
  Each([&](auto& transport, Route route) {
    // A layer would drive the same dead adapters.
    if (route > first && !IsLayer<decltype(transport)>) others |= 1U << route;
  });
  const auto next = RouteTo(peer, others);
  return next.ok() ? std::optional(*next) : std::nullopt;
}

}  // namespace ingot
