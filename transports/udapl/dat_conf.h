// The DAT static registry, dat.conf, which lists the adapters.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/base/component.h"

namespace ingot::udapl {

struct Entry {
  int line = 0;
  std::string name;
  std::string api;  // "u2.0"
  bool thread_safe = false;
  std::string library;
  std::string parameters;
  Problem problem;  // With the line itself; empty if it is worth opening.
};

// An entry for each line that is not blank or a comment.
std::vector<Entry> ParseDatConf(absl::string_view text);

// The verdict on a node from that on each of its entries. Unless uDAPL is the system's main
// network, broken entries are taken for those that stock files are full of.
Component JudgeEntries(std::vector<Device> entries, const std::string& path, bool main_network);

}  // namespace ingot::udapl
