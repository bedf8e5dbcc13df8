#include "core/engine/network.h"

#include <algorithm>
#include <map>
#include <memory>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "accel/selected.h"
#include "core/base/build_info.h"
#include "core/base/bytes.h"
#include "core/base/text.h"

namespace ingot {
namespace {

constexpr uint32_t kNetworkRoutes = (1U << kSelfRoute) - 1;

Component NotLinked(absl::string_view name) {
  Component missing{.name = std::string(name), .linked = false, .absent = true};
  missing.problem = {"it is not linked into this build",
                     absl::StrCat("build with --transports=", kBuildInfo.transports, ",", name)};
  return missing;
}

// One component for each transport that `wanted` admits.
std::vector<Component> OpenComponents(Transports& transports, TransportHost& host,
                                      const Selection& wanted, bool with_layers,
                                      uint32_t* open_routes) {
  std::vector<Component> components;
  for (const absl::string_view name : TransportNames()) {
    if (!wanted.Admits(name)) continue;
    Component& found = components.emplace_back(NotLinked(name));
    transports.Each(kNetworkRoutes, [&](auto& transport, Route route) {
      if (transport.kName != name) return;
      if constexpr (IsLayer<decltype(transport)>) {
        const auto below = std::ranges::find(components, transport.kLayerOver, &Component::name);
        if (!with_layers && !wanted.Demands(name) && below != components.end() && below->usable) {
          found = {.name = found.name};
          return;
        }
      }
      found = transport.Open(host);
      if (found.usable) *open_routes |= 1U << route;
    });
  }
  return components;
}

}  // namespace

std::vector<Component> ProbeNode(const Settings& settings) {
  const Job job = LoneJob(settings);
  TransportHost host{job};
  uint32_t open_routes = 0;
  std::vector<Component> components =
      OpenComponents(*std::make_unique<Transports>(), host, {}, true, &open_routes);
  components.push_back(Accelerator::Probe());
  return components;
}

std::string Network::Card::Serialize() const {
  return absl::StrCat(AsBytes(kProtocolVersion), AsBytes(host_id),
                      JoinFields({host, JoinFields(warnings), JoinFields(addresses)}));
}

absl::StatusOr<Network::Card> Network::Card::Parse(absl::string_view bytes) {
  const bool same_protocol = Take<uint32_t>(bytes) == kProtocolVersion;
  const uint64_t host_id = Take<uint64_t>(bytes).value_or(0);
  const auto fields = SplitFields(bytes);
  if (same_protocol && fields && fields->size() == 3) {
    const auto warnings = SplitFields((*fields)[1]);
    const auto addresses = SplitFields((*fields)[2]);
    if (warnings && addresses && addresses->size() % 2 == 0)
      return Card{(*fields)[0], host_id, *warnings, *addresses};
  }
  return absl::FailedPreconditionError(
      "it runs an incompatible version of Ingot; link every program of a job with the same one");
}

std::string Network::Card::AddressOn(absl::string_view transport) const {
  for (size_t i = 0; i < addresses.size(); i += 2) {
    if (addresses[i] == transport) return addresses[i + 1];
  }
  return "";
}

std::string Network::Card::TransportList() const {
  std::string list;
  for (size_t i = 0; i < addresses.size(); i += 2)
    absl::StrAppend(&list, i == 0 ? "" : ", ", addresses[i]);
  return list.empty() ? "no transport" : list;
}

Network::Network()
    : host{.job = bootstrap.job(),
           .address_of =
               [this](int peer, absl::string_view transport) {
                 return CardOf(peer).value_or(Card()).AddressOn(transport);
               },
           .name_of = [this](int peer) { return NameOf(peer); },
           .has_fallback = [this](int peer) { return FallbackTo(peer).has_value(); },
           .warn = [this](const std::string& device,
                          const std::string& message) { WarnOnce(device, message); }} {}

absl::Status Network::Open() {
  const Job& job = bootstrap.job();
  // Starting a GPU's driver is slow, and only the warnings of a node's first rank are printed.
  // It comes first, as it may fork.
  const Component accelerator =
      Accelerator::Open(job.first_on_node && job.settings.warn != Warn::kNone);
  std::vector<Component> components =
      OpenComponents(transports, host, job.settings.transports, false, &open_routes);
  components.push_back(accelerator);
  own_card_.host = job.host;
  own_card_.host_id = job.host_id;
  transports.Each(open_routes, [&](auto& transport, Route) {
    own_card_.addresses.emplace_back(transport.kName);
    own_card_.addresses.push_back(transport.Address());
  });
  transports.With(kSelfRoute, [&](auto& transport) { transport.Open(host); });
  open_routes |= 1U << kSelfRoute;

  absl::Status status = Judge(components);
  if (status.ok()) status = bootstrap.Exchange(own_card_.Serialize());
  if (status.ok() && job.rank == 0) PrintWarnings();
  return status;
}

absl::Status Network::Judge(const std::vector<Component>& components) {
  const Settings& settings = bootstrap.job().settings;
  for (const Component& each : components) {
    const auto& [reason, fix] = each.problem;
    if (!each.usable && (each.demanded || settings.transports.Demands(each.name))) {
      return absl::FailedPreconditionError(
          absl::StrCat(each.demanded ? "a setting" : "INGOT_TRANSPORTS", " asks for ", each.name,
                       ", but ", reason, ". Fix: ", fix));
    }
    if (each.linked && !reason.empty() &&
        settings.warn >= (each.absent ? Warn::kAll : Warn::kBroken)) {
      own_card_.warnings.push_back(
          absl::StrCat(each.name, ": ", reason, ". Fix: ", fix, ". Using ",
                       each.name == "cuda" ? "host memory" : own_card_.TransportList(),
                       each.usable ? "" : " instead"));
    }
  }
  return absl::OkStatus();
}

// One card per node is enough: the ranks of a node find the same hardware.
void Network::PrintWarnings() {
  if (bootstrap.job().settings.warn == Warn::kNone) return;
  absl::flat_hash_set<int> nodes_seen;
  std::map<std::string, std::vector<std::string>> hosts_with;
  for (int rank = 0; rank < bootstrap.job().size; ++rank) {
    if (!nodes_seen.insert(bootstrap.nodes().NodeOf(rank)).second) continue;
    const Card card = CardOf(rank).value_or(Card());
    for (const std::string& warning : card.warnings) {
      std::vector<std::string>& hosts = hosts_with[warning];
      if (hosts.empty() || hosts.back() != card.host) hosts.push_back(card.host);
    }
  }
  constexpr size_t kMostNamed = 4;
  for (const auto& [warning, hosts] : hosts_with) {
    const size_t named = std::min(hosts.size(), kMostNamed);
    Say(absl::StrCat(
        "warning: ", absl::StrJoin(std::span(hosts).first(named), ", "),
        named < hosts.size() ? absl::StrCat(" and ", hosts.size() - named, " more") : "", ": ",
        warning));
  }
}

absl::StatusOr<Network::Card> Network::CardOf(int peer) {
  if (peer == cached_rank_) return cached_card_;
  const auto bytes = bootstrap.CardOf(peer);
  auto card = bytes.ok() ? Card::Parse(*bytes) : bytes.status();
  if (card.ok()) {
    cached_rank_ = peer;
    cached_card_ = *card;
  }
  return card;
}

absl::StatusOr<Route> Network::RouteTo(int peer, uint32_t among) {
  if (peer == bootstrap.job().rank) return kSelfRoute;
  const auto card = CardOf(peer);
  if (!card.ok()) return card.status();
  std::optional<Route> best;
  transports.Each(open_routes & kNetworkRoutes & among, [&](auto& transport, Route route) {
    if (!best &&
        transport.Joins(own_card_.AddressOn(transport.kName), card->AddressOn(transport.kName)))
      best = route;
  });
  if (best) return *best;
  return absl::NotFoundError(absl::StrCat(
      "no transport joins them: this rank has ", own_card_.TransportList(), " and that one has ",
      card->TransportList(), "; check INGOT_TRANSPORTS and 'ingot probe'"));
}

std::optional<Route> Network::FallbackTo(int peer) {
  const Route first = RouteTo(peer).value_or(kSelfRoute);
  if (!transports.With(first, [](auto& transport) { return Retains<decltype(transport)>; }))
    return std::nullopt;
  uint32_t others = 0;
  transports.Each(open_routes, [&](auto& transport, Route route) {
    // A layer would drive the same dead adapters.
    if (route > first && !IsLayer<decltype(transport)>) others |= 1U << route;
  });
  const auto next = RouteTo(peer, others);
  return next.ok() ? std::optional(*next) : std::nullopt;
}

void Network::WarnOnce(const std::string& device, const std::string& message) {
  if (closing || bootstrap.job().settings.warn == Warn::kNone ||
      std::ranges::count(warned_of_, device) != 0)
    return;
  warned_of_.push_back(device);
  bootstrap.Warn(device, message);
}

bool Network::SharesHost(int peer) {
  const auto [entry, is_new] = shares_host_.try_emplace(peer);
  if (is_new) entry->second = CardOf(peer).value_or(Card()).host_id == own_card_.host_id;
  return entry->second;
}

std::string Network::NameOf(int peer) {
  const std::string where =
      peer == bootstrap.job().rank ? bootstrap.job().host : CardOf(peer).value_or(Card()).host;
  return absl::StrCat("rank ", peer, where.empty() ? "" : " on ", where);
}

}  // namespace ingot
