// Open MPI's MCA parameters, as job scripts give them.
#pragma once

#include <map>
#include <string>

#include "tools/run/options.h"

namespace ingot::run {

// Turns the common ones into settings and options, and adds one warning for all the others.
void TranslateMca(std::map<std::string, std::string> parameters, Options& options);

}  // namespace ingot::run
