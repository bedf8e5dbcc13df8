// The folder of a profile. Each rank keeps its part there, up to date as it goes, so that whoever
// is left at the end can put them together.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/base/settings.h"
#include "core/diagnostics/profile/part.h"

namespace ingot {

// Empty if no profile is asked for.
inline std::string ProfileFolder(const Settings& settings) {
  return settings.profile.empty() && settings.trace ? "ingot-profile" : settings.profile;
}

absl::Status WriteProfilePart(const std::string& folder, const profile::Part& part);

// Writes the profile from the parts of that job, if there are any, and returns what to tell the
// user. Unless it is only `so_far`, the parts are then removed.
std::vector<std::string> ConcludeProfile(const std::string& folder, uint64_t job,
                                         bool so_far = false);

}  // namespace ingot
