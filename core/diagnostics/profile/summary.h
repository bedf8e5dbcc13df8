// The ranks' parts put together, and the files that are made from that.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "core/diagnostics/profile/part.h"

namespace ingot::profile {

struct Summary {
  struct Site {
    auto operator<=>(const Site&) const = default;

    std::string function;
    std::string caller;
    uint64_t address;
  };

  explicit Summary(std::vector<Part> unordered);
  // Null for a rank that has left nothing.
  const Part* PartOf(int64_t rank) const;

  std::vector<Part> parts;  // By rank.
  int64_t ranks = 0;
  std::map<std::string, Tally> functions;
  std::map<std::string, Tally> comms;
  std::map<Site, Tally> sites;
  decltype(Part::Facts::sizes) sizes{};
  // By rank, in nanoseconds: how long it has waited, and how long it has made others wait.
  std::vector<double> waited;
  std::vector<double> caused;
  std::map<std::string, std::vector<double>> caused_in;  // By function.
  std::vector<std::string> findings;
  std::vector<std::string> gaps;  // What the profile lacks.
};

std::map<std::string, Tally> CallsOf(const Part& part);
std::vector<std::string> FindFindings(const Summary& summary);
// "1.5 MiB".
std::string RoughBytes(int64_t bytes);

std::string ToJson(const Summary& summary);
std::string ToReport(const Summary& summary);
std::string ToTrace(const Summary& summary);

}  // namespace ingot::profile
