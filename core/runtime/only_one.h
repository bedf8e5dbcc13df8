// A process may hold several copies of Ingot, in its executable and its libraries, and normally
// every call goes to the first. Two must never both run, as each would know only its own handles.
#pragma once

#include <optional>
#include <string>

namespace ingot {

void MarkThisCopyStarted();

// If another copy has started, says where that is and what to do.
std::optional<std::string> DescribeOtherCopy();

// An executable's calls to its own copy cannot be intercepted by a library in LD_PRELOAD.
std::optional<std::string> DescribeSkippedProfiler();

}  // namespace ingot
