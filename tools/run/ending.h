// Learns how a child ended, and puts that into words.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace ingot::run {

struct Ending {
  pid_t process = 0;
  int status = 0;  // As wait gives it.
  double cpu_seconds = 0;
};

// Waits for this child.
Ending AwaitChild(pid_t process);
// Any child that has ended already.
std::optional<Ending> ReapChild();

// The status that a shell would give for this wait status.
int ExitCodeOf(int status);

// "exited with status 3", or "was killed by signal 9 (Killed)".
std::string DescribeEnding(int status);

// To follow that: the limits of this process that may have ended a child, which inherited them.
// `spoke` says whether the child got as far as MPI_Init, after which it explains its own crashes.
std::string BlameLimits(const Ending& ending, bool spoke);

// Whether this process has used most of the processor time that it may.
bool IsNearCpuLimit();

}  // namespace ingot::run
