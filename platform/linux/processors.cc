// What POSIX has no call for, so the POSIX layer takes it from here too when it runs on Linux.
#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/handles.h"
#include "platform/host.h"

namespace ingot::platform {
namespace {

// A cpu_set_t holds 1,024 processors; the largest machines have more.
struct ProcessorSet {
  static constexpr int kCapacity = 8 * CPU_SETSIZE;
  cpu_set_t sets[kCapacity / CPU_SETSIZE] = {};
};

std::vector<int> AllowedProcessors() {
  ProcessorSet allowed;
  std::vector<int> processors;
  sched_getaffinity(0, sizeof allowed, allowed.sets);
  for (int cpu = 0; cpu < ProcessorSet::kCapacity; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof allowed, allowed.sets)) processors.push_back(cpu);
  }
  return processors;
}

// The number that a topology file starts with; `otherwise` where there is no /sys.
long Topology(int cpu, const char* file, long otherwise) {
  const auto text = ReadFile(absl::StrCat("/sys/devices/system/cpu/cpu", cpu, "/topology/", file));
  return text.ok() ? std::strtol(text->c_str(), nullptr, 10) : otherwise;
}

}  // namespace

std::vector<Core> AllowedCores() {
  std::map<std::pair<long, long>, Core> by_place;
  for (const int cpu : AllowedProcessors()) {
    by_place[{Topology(cpu, "physical_package_id", 0), Topology(cpu, "thread_siblings_list", cpu)}]
        .push_back(cpu);
  }
  std::vector<Core> cores;
  cores.reserve(by_place.size());
  for (auto& [place, core] : by_place) cores.push_back(std::move(core));
  return cores;
}

bool BindTo(const std::vector<int>& processors) {
  ProcessorSet chosen;
  for (const int cpu : processors) CPU_SET_S(cpu, sizeof chosen, chosen.sets);
  return sched_setaffinity(0, sizeof chosen, chosen.sets) == 0;
}

std::optional<int> BoundMemoryNode() {
  unsigned cpu = 0;
  unsigned node = 0;
  if (getcpu(&cpu, &node) != 0) return std::nullopt;
  for (const int allowed : AllowedProcessors()) {
    const std::string path = absl::StrCat("/sys/devices/system/node/node", node, "/cpu", allowed);
    if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  }
  return node;
}

std::string ExecutablePath() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

}  // namespace ingot::platform
