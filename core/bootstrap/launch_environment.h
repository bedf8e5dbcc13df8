// Reads from the environment how this process was started, and how to reach its launcher.
#pragma once

#include <optional>

#include "absl/status/statusor.h"

namespace ingot {

// Set by Ingot's agent to "SOCKET,INODE,FD,RANK,SIZE": its local socket, then the inode of PMI_FD
// and the three PMI variables as it gave them. A rank that has lost PMI_FD sends its number there,
// as an int, and gets one byte back, with a new descriptor unless it is refused.
// The name does not start with INGOT_, since those are settings, and unknown ones are errors.
inline constexpr const char* kAgentVariable = "PMI_INGOT_AGENT";

struct PmiEndpoint {
  int fd;
  int rank;
  int size;
};

// Nothing for a process that was started alone. One of several that has no PMI-1 gets an error,
// or each would run as a job of one rank. Later calls give the same descriptor while it works.
absl::StatusOr<std::optional<PmiEndpoint>> FindLauncher();

// Whether a launcher offers this process PMI-1 or PMIx.
bool IsLaunchedRank();

}  // namespace ingot
