#include "core/diagnostics/profile/folder.h"

namespace ingot {

std::vector<std::string> ConcludeProfile(const std::string&, uint64_t, bool) { return {}; }

}  // namespace ingot
