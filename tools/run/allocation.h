// The hosts that a batch scheduler has given to the job that mpiexec runs in.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "tools/run/hosts.h"

namespace ingot::run {

// Of Slurm, PBS, LSF or Grid Engine, from this process's environment. Empty outside a job.
absl::StatusOr<std::vector<Host>> FindAllocation();

// From Slurm's lists, such as "a[01-03,7],b" and "4(x4),2".
absl::StatusOr<std::vector<Host>> SlurmHosts(absl::string_view nodes, absl::string_view tasks);

}  // namespace ingot::run
