// Decides which host runs each rank, and on which processors.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/host.h"
#include "tools/run/options.h"

namespace ingot::run {

struct Placement {
  // Those that have a rank, in order of first use. This machine has its own host name.
  std::vector<std::string> hosts;
  std::vector<int> host_of_rank;
  std::vector<int> program_of_rank;
};

// With no host list, this machine has `local_slots`. Ranks beyond the slots go round again.
absl::StatusOr<Placement> Place(const Options& options, int local_slots);

// The processors of the `index`th of a host's `ranks`; none means that it is left unbound.
std::vector<int> ProcessorsFor(Binding binding, const std::vector<platform::Core>& cores,
                               size_t index, size_t ranks);

}  // namespace ingot::run
