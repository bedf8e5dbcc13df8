#include "platform/host.h"

#include <sys/prctl.h>

#include <csignal>
#include <filesystem>

#include "platform/handles.h"

namespace ingot::platform {

std::string HostIdentity() {
  std::error_code ignored;
  return ReadFile("/proc/sys/kernel/random/boot_id").value_or(HostName()) +
         std::filesystem::read_symlink("/proc/self/ns/net", ignored).string();
}

void DieWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

}  // namespace ingot::platform
