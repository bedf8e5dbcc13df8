#include "core/runtime/components.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "accel/selected.h"
#include "core/base/text.h"
#include "core/bootstrap/pmix_manager.h"
#include "core/pt2pt/router.h"
#include "core/runtime/only_one.h"

namespace ingot {

std::vector<Component> ProbeTransports(Settings settings) {
  // A probe connects to nobody, and so has nothing to report.
  struct Silent final : Supervisor {
    void Abort(int, absl::string_view) override {}
    void Warn(const std::string&, const std::string&) override {}
    void OnUnreachable(int, const std::string&) override {}
  } silent;
  settings.probe = true;
  const Job job = LoneJob(settings);
  PeerTable nobody(job, nullptr, nullptr);
  return std::make_unique<Router>(job, nobody, silent)->Open({}, true);
}

std::vector<Component> ProbeNode(const Settings& settings) {
  std::vector<Component> components = ProbeTransports(settings);
  components.push_back(Accelerator::Probe());
  components.push_back(ProbePmix());
  // Scripts may know the older components by their places in the report.
  std::ranges::stable_partition(components,
                                [](const Component& each) { return each.name != "ofi"; });
  return components;
}

absl::StatusOr<Address> OpenComponents(Router& router) {
  const Job& job = router.host.job;
  const Settings& settings = job.settings;
  // Starting a GPU's driver is slow, and only the warnings of a node's first rank are printed.
  // It comes first, as it may fork.
  const Component accelerator =
      Accelerator::Open(job.first_on_node && settings.warn != Warn::kNone);
  std::vector<Component> components = router.Open(settings.transports);
  components.push_back(accelerator);
  Address address = router.address();
  for (const Component& each : components) {
    const auto& [reason, fix] = each.problem;
    if (!each.usable && (each.demanded || settings.transports.Demands(each.name))) {
      return absl::FailedPreconditionError(
          absl::StrCat(each.demanded ? "a setting" : "INGOT_TRANSPORTS", " asks for ", each.name,
                       ", but ", reason, ". Fix: ", fix));
    }
    if ((each.linked || !each.absent) && !reason.empty() &&
        settings.warn >= (each.absent ? Warn::kAll : Warn::kBroken)) {
      address.warnings.push_back(
          absl::StrCat(each.name, ": ", reason, ". Fix: ", fix, ". Using ",
                       each.name == "cuda" ? "host memory" : address.TransportList(),
                       each.usable ? "" : " instead"));
    }
  }
  return address;
}

// One address per node is enough: the ranks of a node find the same hardware.
void PrintWarningsOfJob(const Job& job, PeerTable& peers) {
  if (job.settings.warn == Warn::kNone) return;
  if (const auto profiler = DescribeSkippedProfiler()) Say("warning: " + *profiler);
  absl::flat_hash_set<uint64_t> nodes_seen;
  std::map<std::string, std::vector<std::string>> hosts_with;
  for (int rank = 0; rank < job.size; ++rank) {
    if (!nodes_seen.insert(peers.NodeOf(rank)).second) continue;
    const Address address = peers.AddressOf(rank).value_or(Address());
    for (const std::string& warning : address.warnings) {
      std::vector<std::string>& hosts = hosts_with[warning];
      if (hosts.empty() || hosts.back() != address.host) hosts.push_back(address.host);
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

}  // namespace ingot
