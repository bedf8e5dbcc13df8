// What POSIX leaves out, with Solaris's own calls.
#include <stdlib.h>
#include <sys/processor.h>
#include <sys/procset.h>
#include <unistd.h>

#include <filesystem>

#include "platform/host.h"

namespace ingot::platform {

// Binding to several would take a processor set, which only an administrator can make.
bool BindTo(const std::vector<int>& processors) {
  return processors.size() == 1 && processor_bind(P_PID, P_MYID, processors[0], nullptr) == 0;
}

std::string ExecutablePath() {
  std::error_code error;
  const std::filesystem::path known = std::filesystem::read_symlink("/proc/self/path/a.out", error);
  return error ? std::filesystem::weakly_canonical(getexecname(), error) : known;
}

}  // namespace ingot::platform
