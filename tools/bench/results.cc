#include "tools/bench/results.h"

#include <algorithm>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"

namespace ingot::bench {
namespace {

using Figure = double PairResult::*;

bool OnOneHost(const PairResult& pair) { return pair.hosts[0] == pair.hosts[1]; }

// Between two middle values, the better one.
double Median(std::vector<PairResult> pairs, Figure figure) {
  std::ranges::sort(pairs, {}, figure);
  return pairs[(pairs.size() - (figure == &PairResult::latency_us ? 1 : 0)) / 2].*figure;
}

std::string FiguresJson(double latency, double bandwidth, double rate) {
  return absl::StrCat("\"latency_us\": ", latency, ", \"bandwidth_gb_s\": ", bandwidth,
                      ", \"rate_mmsg_s\": ", rate);
}

void AppendPairJson(std::string* out, const PairResult& pair) {
  absl::StrAppend(out, "{\"ranks\": [", pair.ranks[0], ", ", pair.ranks[1], "], \"hosts\": [",
                  JsonString(pair.hosts[0]), ", ", JsonString(pair.hosts[1]), "], ",
                  FiguresJson(pair.latency_us, pair.bandwidth_gb_s, pair.rate_m_s), "}");
}

}  // namespace

std::string FormatPairs(const std::vector<PairResult>& pairs) {
  std::string text;
  for (const PairResult& pair : pairs) {
    absl::StrAppendFormat(&text, "%d %d %s %s %g %g %g %d\n", pair.ranks[0], pair.ranks[1],
                          pair.hosts[0], pair.hosts[1], pair.latency_us, pair.bandwidth_gb_s,
                          pair.rate_m_s, pair.wrong_size);
  }
  return text;
}

std::vector<PairResult> ParsePairs(absl::string_view text) {
  std::vector<PairResult> pairs;
  std::istringstream in{std::string(text)};
  for (PairResult pair{}; in >> pair.ranks[0] >> pair.ranks[1] >> pair.hosts[0] >> pair.hosts[1] >>
                          pair.latency_us >> pair.bandwidth_gb_s >> pair.rate_m_s >>
                          pair.wrong_size;) {
    pairs.push_back(pair);
  }
  return pairs;
}

std::vector<PairResult> SlowPairs(const std::vector<PairResult>& pairs) {
  std::vector<PairResult> slow;
  for (const bool one_host : {true, false}) {
    std::vector<PairResult> like = pairs;
    std::erase_if(like, [&](const PairResult& pair) { return OnOneHost(pair) != one_host; });
    if (like.empty()) continue;
    const double latency = Median(like, &PairResult::latency_us);
    const double bandwidth = Median(like, &PairResult::bandwidth_gb_s);
    std::ranges::copy_if(like, std::back_inserter(slow), [&](const PairResult& pair) {
      return pair.latency_us > 2 * latency || pair.bandwidth_gb_s < bandwidth / 2;
    });
  }
  return slow;
}

std::string MediansTable(const std::vector<TransportResult>& results) {
  std::vector<std::vector<std::string>> rows = {
      {""}, {"latency, 8 B (us)"}, {"bandwidth, 1 MiB (GB/s)"}, {"message rate, 8 B (M/s)"}};
  for (const auto& [name, pairs] : results) {
    rows[0].push_back(name);
    size_t row = 1;
    for (const Figure figure :
         {&PairResult::latency_us, &PairResult::bandwidth_gb_s, &PairResult::rate_m_s}) {
      rows[row++].push_back(pairs.empty() ? "failed"
                                          : absl::StrFormat("%.4g", Median(pairs, figure)));
    }
  }
  return FormatTable(rows);
}

std::string ResultsTable(const std::vector<TransportResult>& results) {
  std::string notes;
  for (const auto& [name, pairs] : results) {
    if (pairs.size() < 2) continue;
    const std::vector<PairResult> slow = SlowPairs(pairs);
    absl::StrAppend(&notes, "\n", name, ": medians of ", pairs.size(), " pairs, of which ",
                    slow.size(), " are slow\n");
    for (const PairResult& pair : slow) {
      absl::StrAppendFormat(&notes, "  rank %d on %s and rank %d on %s: %.4g us, %.4g GB/s\n",
                            pair.ranks[0], pair.hosts[0], pair.ranks[1], pair.hosts[1],
                            pair.latency_us, pair.bandwidth_gb_s);
    }
  }
  return MediansTable(results) + notes;
}

std::string ResultsJson(const std::vector<TransportResult>& results, absl::string_view more) {
  const auto append = [](std::string* out, const TransportResult& result) {
    const auto& [name, pairs] = result;
    absl::StrAppend(out, "\n  {\"name\": ", JsonString(name),
                    ", \"failed\": ", pairs.empty() ? "true" : "false");
    if (!pairs.empty()) {
      absl::StrAppend(out, ", ",
                      FiguresJson(Median(pairs, &PairResult::latency_us),
                                  Median(pairs, &PairResult::bandwidth_gb_s),
                                  Median(pairs, &PairResult::rate_m_s)));
    }
    absl::StrAppend(out, ", \"pairs\": [", absl::StrJoin(pairs, ", ", AppendPairJson),
                    "], \"slow_pairs\": [", absl::StrJoin(SlowPairs(pairs), ", ", AppendPairJson),
                    "]}");
  };
  return absl::StrCat("{", more, "\"transports\": [", absl::StrJoin(results, ",", append), "]}\n");
}

}  // namespace ingot::bench
