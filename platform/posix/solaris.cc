// What POSIX leaves out, with Solaris's own calls.
#include <stdlib.h>
#include <sys/processor.h>
#include <sys/procset.h>
#include <unistd.h>

#include <filesystem>

#include "platform/host.h"

namespace ingot::platform {

// Solaris tells threads of a core apart only through kstat, so each counts as a core.
std::vector<Core> AllowedCores() {
  std::vector<Core> cores;
  processorid_t bound = PBIND_NONE;
  processor_bind(P_PID, P_MYID, PBIND_QUERY, &bound);
  for (processorid_t cpu = 0; cpu <= sysconf(_SC_CPUID_MAX); ++cpu) {
    const int state = p_online(cpu, P_STATUS);
    if ((state == P_ONLINE || state == P_NOINTR) && (bound == PBIND_NONE || bound == cpu))
      cores.push_back({cpu});
  }
  return cores;
}

// Binding to several would take a processor set, which only an administrator can make.
bool BindTo(const std::vector<int>& processors) {
  return processors.size() == 1 && processor_bind(P_PID, P_MYID, processors[0], nullptr) == 0;
}

std::optional<int> BoundMemoryNode() { return std::nullopt; }

std::string ExecutablePath() {
  std::error_code error;
  const std::filesystem::path known = std::filesystem::read_symlink("/proc/self/path/a.out", error);
  return error ? std::filesystem::weakly_canonical(getexecname(), error) : known;
}

}  // namespace ingot::platform
