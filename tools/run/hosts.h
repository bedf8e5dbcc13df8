// Host lists and host files, in the forms that other launchers have taught people to write.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ingot::run {

inline constexpr int kMostRanks = 1 << 22;

struct Host {
  bool operator==(const Host&) const = default;

  std::string name;
  int slots = 1;
  int most_ranks = kMostRanks;  // From max_slots.
};

struct Line {
  int number;
  std::string text;
};

// The lines of a file that people write, however it was saved, less blank ones and comments.
absl::StatusOr<std::vector<Line>> LinesOf(absl::string_view name, absl::string_view text);

// Each adds to `hosts`. A host that is there already, in any letter case, gains the slots.
absl::Status AddHostList(absl::string_view list, std::vector<Host>& hosts);
absl::Status AddHostFile(absl::string_view name, absl::string_view text, std::vector<Host>& hosts);

// Whether the name means this machine, which is then reached without a remote shell.
bool IsThisHost(const std::string& name);

}  // namespace ingot::run
