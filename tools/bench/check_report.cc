#include "tools/bench/check_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"

namespace ingot::bench {
namespace {

// A host is at fault, rather than its links, if most of them are slow. That takes two at least.
void FindSlow(const RailCheck& rail, std::vector<std::string>& findings) {
  const std::vector<PairResult> slow = SlowPairs(rail.pairs);
  std::map<std::string, size_t> links;
  std::map<std::string, size_t> slow_links;
  for (const PairResult& pair : rail.pairs) ++links[pair.hosts[0]], ++links[pair.hosts[1]];
  for (const PairResult& pair : slow) ++slow_links[pair.hosts[0]], ++slow_links[pair.hosts[1]];
  std::erase_if(slow_links, [&](const auto& each) {
    return each.second < 2 || 2 * each.second <= links[each.first];
  });
  for (const auto& [host, count] : slow_links) {
    findings.push_back(absl::StrCat(rail.name, ": ", host, " is slow, on ", count, " of its ",
                                    links[host], " links"));
  }
  for (const PairResult& pair : slow) {
    if (slow_links.contains(pair.hosts[0]) || slow_links.contains(pair.hosts[1])) continue;
    findings.push_back(absl::StrFormat("%s: the link between %s and %s is slow: %.4g us, %.4g GB/s",
                                       rail.name, pair.hosts[0], pair.hosts[1], pair.latency_us,
                                       pair.bandwidth_gb_s));
  }
}

std::vector<TransportResult> FiguresOf(const std::vector<RailCheck>& rails) {
  std::vector<TransportResult> results;
  for (const RailCheck& rail : rails) {
    if (rail.expected_pairs != 0) results.push_back({rail.name, rail.pairs});
  }
  return results;
}

}  // namespace

std::vector<std::string> CheckReport::Findings() const {
  std::vector<std::string> findings;
  for (const RailCheck& rail : rails) {
    if (!rail.lacking.empty())
      findings.push_back(
          absl::StrCat(rail.name, ": not usable on ", absl::StrJoin(rail.lacking, ", ")));
    if (rail.pairs.size() != rail.expected_pairs) {
      findings.push_back(absl::StrCat(rail.name, ": its job failed after ", rail.pairs.size(),
                                      " of ", rail.expected_pairs,
                                      " pairs; see its messages above"));
    }
    for (const PairResult& pair : rail.pairs) {
      if (pair.wrong_size == 0) continue;
      findings.push_back(absl::StrCat(rail.name, ": WRONG BYTES between ", pair.hosts[0], " and ",
                                      pair.hosts[1], ", in a message of ", pair.wrong_size, " B"));
    }
    FindSlow(rail, findings);
  }
  return findings;
}

std::string CheckReport::Text() const {
  std::string text = build + "\n";
  for (const auto& [hardware, hosts] : hosts_with) {
    absl::StrAppend(
        &text, hardware, " (",
        hosts.size() <= 4 ? absl::StrJoin(hosts, ", ") : absl::StrCat(hosts.size(), " hosts"),
        ")\n");
  }
  size_t pairs = 0;
  for (const RailCheck& rail : rails) pairs += rail.pairs.size();
  const std::vector<std::string> findings = Findings();
  return absl::StrCat(text, "\n", MediansTable(FiguresOf(rails)), "\n",
                      findings.empty() ? absl::StrCat("passed: every byte is right on ", pairs,
                                                      " links, and none is slow")
                                       : "FAILED:\n  " + absl::StrJoin(findings, "\n  "),
                      "\n");
}

std::string CheckReport::Json() const {
  const auto quote = [](std::string* out, const std::string& each) { *out += JsonString(each); };
  const auto describe = [&](std::string* out, const auto& each) {
    absl::StrAppend(out, JsonString(each.first), ": [", absl::StrJoin(each.second, ", ", quote),
                    "]");
  };
  return ResultsJson(FiguresOf(rails),
                     absl::StrCat("\"build\": ", JsonString(build), ", \"hardware\": {",
                                  absl::StrJoin(hosts_with, ", ", describe), "}, \"findings\": [",
                                  absl::StrJoin(Findings(), ", ", quote), "], "));
}

}  // namespace ingot::bench
