// The files that hold options: rank files, and files with a program on each line.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "tools/run/options.h"

namespace ingot::run {

// Lines such as "rank 0=node1 slot=0-3". A rank that has none gets an empty host.
absl::Status ReadRankFile(absl::string_view name, absl::string_view text,
                          std::vector<PinnedRank>& ranks);

// The words that a command line would have, with ":" between programs. Nothing is expanded.
absl::Status ReadConfigFile(absl::string_view name, absl::string_view text,
                            std::vector<std::string>& words);

}  // namespace ingot::run
