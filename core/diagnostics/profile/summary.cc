#include "core/diagnostics/profile/summary.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace ingot::profile {
namespace {

struct Edge {
  int64_t waiter;
  int64_t awaited;
  double time;
};

// A rank that is late because it has itself waited, in the same function, passes the blame on to
// those that it has waited for: in a tree or a ring, most ranks never hear from the one that is
// late.
std::vector<double> Blame(const std::vector<Edge>& edges, size_t ranks) {
  constexpr int kMostHops = 128;
  std::vector<double> own(ranks);
  std::vector<double> moving(ranks);
  std::vector<double> longest(ranks);  // That any one rank has waited for it.
  std::map<std::pair<int64_t, int64_t>, double> pairs;
  for (const auto& [waiter, awaited, time] : edges) {
    own[waiter] += time;
    moving[awaited] += time;
    longest[awaited] = std::max(longest[awaited], pairs[{waiter, awaited}] += time);
  }
  std::vector<double> blame(ranks);
  for (int hop = 0; hop < kMostHops; ++hop) {
    std::vector<double> next(ranks);
    for (const auto& [waiter, awaited, time] : edges)
      next[awaited] += moving[waiter] * time / std::max(own[waiter], longest[waiter]);
    for (size_t i = 0; i < ranks; ++i) {
      if (longest[i] > own[i]) blame[i] += moving[i] * (1 - own[i] / longest[i]);
    }
    moving = std::move(next);
  }
  for (size_t i = 0; i < ranks; ++i) blame[i] += moving[i];
  return blame;
}

}  // namespace

std::map<std::string, Tally> CallsOf(const Part& part) {
  std::map<std::string, Tally> calls;
  for (const Part::Site& site : part.sites) calls[part.names[site.function]] += site.tally;
  return calls;
}

std::string RoughBytes(int64_t bytes) {
  auto amount = static_cast<double>(bytes);
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (amount < 1024) return absl::StrFormat("%.*g %s", amount < 1000 ? 3 : 4, amount, unit);
    amount /= 1024;
  }
  return absl::StrFormat("%.1f TiB", amount);
}

Summary::Summary(std::vector<Part> unordered) : parts(std::move(unordered)) {
  std::ranges::sort(parts, {}, [](const Part& each) { return each.facts.rank; });
  for (const Part& part : parts) ranks = std::max(ranks, part.facts.ranks);
  waited.resize(ranks);
  caused.resize(ranks);
  std::map<std::string, std::vector<Edge>> edges;
  int64_t unfinished = 0;
  int64_t dropped = 0;
  for (const Part& part : parts) {
    for (const auto& [function, caller, address, tally] : part.sites) {
      functions[part.names[function]] += tally;
      sites[{part.names[function], part.names[caller], address}] += tally;
    }
    for (const auto& [name, tally] : part.comms) comms[part.names[name]] += tally;
    for (const auto& [site, peer, time] : part.waits) {
      if (time <= 0) continue;
      waited[part.facts.rank] += static_cast<double>(time);
      edges[part.names[part.sites[site].function]].push_back(
          {part.facts.rank, peer, static_cast<double>(time)});
    }
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i] += part.facts.sizes[i];
    unfinished += part.facts.complete == 0 ? 1 : 0;
    dropped += part.facts.dropped_events;
  }
  for (const auto& [function, list] : edges) {
    const std::vector<double>& blame = caused_in[function] = Blame(list, ranks);
    for (int64_t rank = 0; rank < ranks; ++rank) caused[rank] += blame[rank];
  }
  findings = FindFindings(*this);
  if (unfinished != 0)
    gaps.push_back(absl::StrCat("the profile has what was recorded until the job ended: ",
                                unfinished, " of ", ranks, " ranks did not reach MPI_Finalize"));
  if (std::ssize(parts) < ranks)
    gaps.push_back(absl::StrCat("the profile lacks ", ranks - std::ssize(parts), " of ", ranks,
                                " ranks; its folder must be one that all hosts share"));
  if (dropped != 0)
    gaps.push_back(
        absl::StrCat("the trace has dropped its last ", dropped,
                     " events; raise INGOT_TRACE_LIMIT, or narrow it with MPI_Pcontrol"));
}

const Part* Summary::PartOf(int64_t rank) const {
  const auto found =
      std::ranges::lower_bound(parts, rank, {}, [](const Part& each) { return each.facts.rank; });
  return found != parts.end() && found->facts.rank == rank ? &*found : nullptr;
}

}  // namespace ingot::profile
