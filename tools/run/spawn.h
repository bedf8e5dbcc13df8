// Turns a rank's request into the options of a job, on the hosts that have room.
#pragma once

#include <map>
#include <string>

#include "tools/run/options.h"

namespace ingot::run {

struct HostLoad {
  std::string name;
  int slots = 0;
  int ranks = 0;
};

// It inherits the first job's environment and remote shell. A program that names no hosts gets free
// slots in order, and then the least crowded hosts; with no `hosts`, those of any job.
absl::StatusOr<Options> OptionsToSpawn(const std::string& request, const Options& first,
                                       std::vector<HostLoad> hosts);

}  // namespace ingot::run
