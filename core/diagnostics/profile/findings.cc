// What is wrong with a job, in plain words. A healthy one has none of these.
#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/diagnostics/profile/summary.h"

namespace ingot::profile {
namespace {

// Of the other ranks' time. Less is the noise of any machine, and so is a wait that is short.
constexpr double kLateShare = 0.25;
constexpr double kLeastWaitNs = 1e8;
constexpr int64_t kManyRegistrations = 1000;

// The caller from which the others have waited longest in that function.
std::string CallerThatWaits(const Summary& summary, const std::string& function) {
  std::map<std::string, int64_t> by_caller = {{"", 0}};
  for (const Part& part : summary.parts) {
    for (const Part::Wait& wait : part.waits) {
      const Part::Site& site = part.sites[wait.site];
      if (part.names[site.function] == function) by_caller[part.names[site.caller]] += wait.time;
    }
  }
  return std::ranges::max_element(by_caller, {}, [](const auto& each) { return each.second; })
      ->first;
}

void FindLateRanks(const Summary& summary, std::vector<std::string>& findings) {
  if (summary.parts.size() < 2) return;
  const auto others = static_cast<double>(summary.parts.size() - 1);
  double all_time = 0;
  for (const Part& part : summary.parts) all_time += static_cast<double>(part.facts.time);
  const double all_caused = std::accumulate(summary.caused.begin(), summary.caused.end(), 0.0);
  const double all_waited = std::accumulate(summary.waited.begin(), summary.waited.end(), 0.0);
  for (int64_t rank = 0; rank < summary.ranks; ++rank) {
    const double caused = summary.caused[rank];
    const double share = caused / (all_time * others / (others + 1));
    // Ranks that take turns all wait, and all cause waits.
    if (share < kLateShare || caused < kLeastWaitNs * others ||
        caused < 2 * (all_caused - caused) / others ||
        2 * summary.waited[rank] > (all_waited - summary.waited[rank]) / others)
      continue;
    const std::string& function =
        std::ranges::max_element(summary.caused_in, {}, [&](const auto& each) {
          return each.second[rank];
        })->first;
    const std::string caller = CallerThatWaits(summary, function);
    findings.push_back(absl::StrFormat(
        "ranks spent %.0f%% of the run waiting for rank %d in %s%s%s", 100 * std::min(share, 1.0),
        rank, function, caller.empty() ? "" : ", called from ", caller));
  }
}

void FindTcp(const Summary& summary, std::vector<std::string>& findings) {
  struct Detour {
    int64_t bytes = 0;
    int64_t most = -1;
    std::string example;
  } detours[2];
  for (const Part& from : summary.parts) {
    for (const Part::Traffic& traffic : from.traffic) {
      const Part* to = summary.PartOf(traffic.peer);
      if (to == nullptr || from.names[traffic.transport] != "tcp") continue;
      const bool one_host = from.facts.host_id == to->facts.host_id;
      if (!one_host && (from.facts.has_rdma == 0 || to->facts.has_rdma == 0)) continue;
      Detour& detour = detours[one_host ? 0 : 1];
      detour.bytes += traffic.bytes;
      if (traffic.bytes <= detour.most) continue;
      detour.most = traffic.bytes;
      detour.example = absl::StrCat("rank ", from.facts.rank, " on ", from.host, " to rank ",
                                    traffic.peer, " on ", to->host);
    }
  }
  for (const int kind : {0, 1}) {
    if (detours[kind].most < 0) continue;
    findings.push_back(absl::StrCat(RoughBytes(detours[kind].bytes), " went over TCP ",
                                    kind == 0 ? "within a host, where shared memory is faster"
                                              : "between hosts that have RDMA adapters",
                                    ", most of all from ", detours[kind].example,
                                    "; check INGOT_TRANSPORTS and 'ingot probe'"));
  }
}

void FindSharedCores(const Summary& summary, std::vector<std::string>& findings) {
  std::map<std::pair<uint64_t, std::vector<int32_t>>, std::vector<const Part*>> confined;
  for (const Part& part : summary.parts) {
    if (!part.processors.empty()) confined[{part.facts.host_id, part.processors}].push_back(&part);
  }
  std::erase_if(confined,
                [](const auto& each) { return each.second.size() <= each.first.second.size(); });
  if (confined.empty()) return;
  const auto& [place, parts] = *confined.begin();
  const size_t cores = place.second.size();
  const auto rank = [](std::string* out, const Part* part) {
    absl::StrAppend(out, part->facts.rank);
  };
  findings.push_back(absl::StrCat(
      parts.size() <= 8 ? "ranks " + absl::StrJoin(parts, ", ", rank)
                        : absl::StrCat(parts.size(), " ranks"),
      " on ", parts[0]->host, " share ", cores == 1 ? "one core" : absl::StrCat(cores, " cores"),
      confined.size() > 1
          ? absl::StrCat(", and it is the same in ", confined.size() - 1, " more places")
          : "",
      "; start fewer ranks there, or check their binding with --report-bindings"));
}

void FindRegistrations(const Summary& summary, std::vector<std::string>& findings) {
  const Part& most = *std::ranges::max_element(
      summary.parts, {}, [](const Part& each) { return each.facts.registrations; });
  int64_t messages = 0;
  for (const Part::Traffic& traffic : most.traffic) messages += traffic.messages;
  // A long run may come to many in time, and lose nothing by them.
  if (most.facts.registrations < kManyRegistrations || most.facts.registrations < messages / 100)
    return;
  findings.push_back(absl::StrCat("rank ", most.facts.rank, " registered buffers with the adapter ",
                                  most.facts.registrations,
                                  " times; keep large buffers instead of freeing them, and check "
                                  "INGOT_VERBS_CACHE and 'ulimit -l'"));
}

}  // namespace

std::vector<std::string> FindFindings(const Summary& summary) {
  std::vector<std::string> findings;
  for (const auto find : {FindLateRanks, FindTcp, FindSharedCores, FindRegistrations})
    find(summary, findings);
  return findings;
}

}  // namespace ingot::profile
