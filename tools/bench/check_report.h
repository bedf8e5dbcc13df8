// What `ingot bench --check` found, and its verdict.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/bench/results.h"

namespace ingot::bench {

struct RailCheck {
  std::string name;                  // "verbs/mlx5_0", or a transport that has no rails.
  std::vector<std::string> lacking;  // Hosts that have no such rail.
  size_t expected_pairs = 0;
  std::vector<PairResult> pairs;
};

struct CheckReport {
  // Each names hosts, and says what is wrong with them.
  std::vector<std::string> Findings() const;
  std::string Text() const;
  std::string Json() const;

  std::string build;
  std::map<std::string, std::set<std::string>> hosts_with;  // By a line that describes hardware.
  std::vector<RailCheck> rails;
};

}  // namespace ingot::bench
