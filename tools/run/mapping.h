// The values of --map-by, --rank-by and --bind-to, as Open MPI and MPICH spell them.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "tools/run/options.h"

namespace ingot::run {

struct Mapping {
  std::string map_by;
  std::string rank_by;
  std::string bind_to;
};

absl::Status ApplyMapping(const Mapping& mapping, Options& options);

}  // namespace ingot::run
