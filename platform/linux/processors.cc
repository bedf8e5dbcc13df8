// What POSIX has no call for, so the POSIX layer takes it from here too when it runs on Linux.
#include <sched.h>

#include <filesystem>

#include "platform/host.h"

namespace ingot::platform {
namespace {

// A cpu_set_t holds 1,024 processors; the largest machines have more.
struct ProcessorSet {
  static constexpr int kCapacity = 8 * CPU_SETSIZE;
  cpu_set_t sets[kCapacity / CPU_SETSIZE] = {};
};

}  // namespace

bool BindTo(const std::vector<int>& processors) {
  ProcessorSet chosen;
  for (const int cpu : processors) CPU_SET_S(cpu, sizeof chosen, chosen.sets);
  return sched_setaffinity(0, sizeof chosen, chosen.sets) == 0;
}

std::string ExecutablePath() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

}  // namespace ingot::platform
