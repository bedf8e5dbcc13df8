// Probes as a job of one rank per node. The results meet through PMI, so no transport has to work.
#pragma once

#include <string>
#include <vector>

#include "core/base/component.h"

namespace ingot::probe {

// For each name in `required` that is not usable, a line that says why.
std::vector<std::string> Unmet(const std::vector<Component>& components,
                               const std::vector<std::string>& required);

// Collective. Rank 0 prints for all, and its exit status says whether every node has `required`.
int ProbeAsRank(bool json, bool suggest, const std::vector<std::string>& required);

}  // namespace ingot::probe
