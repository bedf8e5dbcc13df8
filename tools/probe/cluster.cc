#include "tools/probe/cluster.h"

#include <algorithm>
#include <cstdio>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/bytes.h"
#include "core/base/text.h"
#include "core/bootstrap/process_manager.h"
#include "core/diagnostics/probe_report.h"
#include "core/runtime/components.h"
#include "tools/probe/suggest.h"

namespace ingot::probe {
namespace {

using Fields = std::vector<std::string>;

enum Field : uint8_t { kHost, kBuild, kFindings, kUnmet, kHardware, kFields };

Fields Split(const std::string& joined) { return SplitFields(joined).value_or(Fields()); }

// The table's rows, less what differs between any two nodes, so that like ones compare equal.
std::string FoldableRows(std::vector<Component> components) {
  for (Component& component : components) {
    for (Device& device : component.devices) {
      std::erase_if(device.facts, [](const auto& fact) {
        return fact.first == "address" || fact.first == "lid";
      });
    }
    const auto repeats = std::ranges::unique(component.devices, {}, &Device::name);
    component.devices.erase(repeats.begin(), repeats.end());
  }
  Fields rows;
  for (const Fields& row : ProbeRows(components)) rows.push_back(JoinFields(row));
  return JoinFields(rows);
}

// The largest group of like nodes comes first, and so the odd ones last.
std::string FoldedTable(const std::vector<Fields>& nodes) {
  std::vector<std::pair<const Fields*, Fields>> groups;
  for (const Fields& node : nodes) {
    const auto like = std::ranges::find_if(groups, [&](const auto& group) {
      return (*group.first)[kBuild] == node[kBuild] && (*group.first)[kFindings] == node[kFindings];
    });
    (like != groups.end() ? *like : groups.emplace_back(&node, Fields()))
        .second.push_back(node[kHost]);
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  std::vector<Fields> rows = {ProbeHeadings()};
  for (const auto& [node, hosts] : groups) {
    const bool usual_build = (*node)[kBuild] == DescribeBuild();
    rows.push_back({absl::StrCat(
        "\n", hosts.size(), hosts.size() == 1 ? " node: " : " nodes: ", absl::StrJoin(hosts, ", "),
        usual_build ? "" : ", with " + (*node)[kBuild])});
    for (const std::string& row : Split((*node)[kFindings])) rows.push_back(Split(row));
  }
  return absl::StrCat(DescribeBuild(), "\n\n", FormatTable(rows));
}

std::string HostsJson(const std::vector<Fields>& nodes) {
  const auto append = [](std::string* out, const Fields& node) {
    absl::StrAppend(out, "{\"host\": ", JsonString(node[kHost]), ", \"build\": ", node[kBuild],
                    ", \"components\": ", node[kFindings], "}");
  };
  return absl::StrCat("{\"build\": ", BuildJson(), ", \"hosts\": [\n",
                      absl::StrJoin(nodes, ",\n", append), "]}\n");
}

int PrintAll(ProcessManager& manager, bool json, bool suggest) {
  Hardware hardware;
  std::vector<Fields> nodes;
  std::set<std::string> seen;
  for (int rank = 0; rank < manager.job().size; ++rank) {
    Fields node = Split(manager.AddressOf(rank).value_or(""));
    if (node.size() != kFields)
      manager.Abort(1, absl::StrCat("rank ", rank, " runs another version of Ingot"));
    hardware.merge(Hardware(absl::StrSplit(node[kHardware], ',', absl::SkipEmpty())));
    if (seen.insert(node[kHost] + node[kFindings]).second) nodes.push_back(std::move(node));
  }
  if (suggest) Suggest(hardware, json);
  if (!suggest) std::fputs((json ? HostsJson(nodes) : FoldedTable(nodes)).c_str(), stdout);
  std::fflush(stdout);
  int status = 0;
  for (const Fields& node : nodes) {
    for (const std::string& line : Split(node[kUnmet])) {
      Say(node[kHost] + ": " + line);
      status = 1;
    }
  }
  return status;
}

}  // namespace

std::vector<std::string> Unmet(const std::vector<Component>& components,
                               const std::vector<std::string>& required) {
  Fields lines;
  for (const Component& each : components) {
    if (each.usable || std::ranges::count(required, each.name) == 0) continue;
    lines.push_back(absl::StrCat(each.name, " is required, but ", each.problem.reason,
                                 ". Fix: ", each.problem.fix));
  }
  return lines;
}

int ProbeAsRank(bool json, bool suggest, const std::vector<std::string>& required) {
  const std::unique_ptr<ProcessManager> manager = ProcessManager::Connect();
  const std::vector<Component> components = ProbeNode(manager->job().settings);
  const absl::Status status = manager->Publish(
      JoinFields({manager->job().host, json ? BuildJson() : DescribeBuild(),
                  json ? ComponentsJson(components) : FoldableRows(components),
                  JoinFields(Unmet(components, required)), absl::StrJoin(FindHardware(), ",")}));
  if (!status.ok()) manager->Abort(1, status.message());
  const int exit_code = manager->job().rank == 0 ? PrintAll(*manager, json, suggest) : 0;
  // A launcher may drop a node's part of the store once its ranks have gone.
  if (manager->AwaitBarrier().ok() &&
      manager->EnterBarrier(ProcessManager::Barrier::kFinalize).ok())
    manager->AwaitBarrier().IgnoreError();
  manager->Finalize();
  return exit_code;
}

}  // namespace ingot::probe
