// The MPI program inside `ingot bench`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/bench/results.h"

namespace ingot::bench {

// Runs from MPI_Init to MPI_Finalize, one pair of ranks at a time. Rank 0 reports its progress
// under `label`, and alone gets the results.
std::optional<std::vector<PairResult>> MeasurePairs(const std::string& label);

}  // namespace ingot::bench
