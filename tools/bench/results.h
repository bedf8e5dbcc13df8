// What `ingot bench` measured, and how it is shown.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ingot::bench {

struct PairResult {
  std::array<int, 2> ranks;
  std::array<std::string, 2> hosts;
  double latency_us;
  double bandwidth_gb_s;
  double rate_m_s;
  int wrong_size = 0;  // Of a message that arrived with a wrong byte, if one did.
};

struct TransportResult {
  std::string name;
  std::vector<PairResult> pairs;  // Empty if its job failed.
};

// A line of text for each pair, which is how a job hands over its results.
std::string FormatPairs(const std::vector<PairResult>& pairs);
std::vector<PairResult> ParsePairs(absl::string_view text);

// Those over twice as slow as the median of their like: pairs on one host, or pairs on two.
std::vector<PairResult> SlowPairs(const std::vector<PairResult>& pairs);

std::string MediansTable(const std::vector<TransportResult>& results);
// That, and the slow pairs.
std::string ResultsTable(const std::vector<TransportResult>& results);
// `more` goes ahead of the transports, as further members.
std::string ResultsJson(const std::vector<TransportResult>& results, absl::string_view more = "");

}  // namespace ingot::bench
