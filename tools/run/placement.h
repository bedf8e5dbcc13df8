// Decides which host runs each rank, and on which processors.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/topology.h"
#include "tools/run/options.h"

namespace ingot::run {

struct Placement {
  // Those that have a rank, in order of first use. This machine has its own host name.
  std::vector<std::string> hosts;
  std::vector<int> host_of_rank;
  std::vector<int> program_of_rank;
};

// With no host list, this machine has a slot for each core. Ranks beyond the slots go round again.
// For ppr, every host is taken to have this one's `topology`.
absl::StatusOr<Placement> Place(const Options& options, const platform::Topology& topology);

}  // namespace ingot::run
