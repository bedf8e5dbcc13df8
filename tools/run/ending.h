// Puts into words how a process ended.
#pragma once

#include <sys/resource.h>

#include <string>

namespace ingot::run {

// The status that a shell would give for this wait status.
int ExitCodeOf(int status);

// "exited with status 3", or "was killed by signal 9 (Killed)".
std::string DescribeEnding(int status);

// To follow that: the limits of this process that may have ended a child, which inherited them.
// `spoke` says whether the child got as far as MPI_Init, after which it explains its own crashes.
std::string BlameLimits(int status, const rusage& usage, bool spoke);

// Whether this process has used most of the processor time that it may.
bool IsNearCpuLimit();

}  // namespace ingot::run
