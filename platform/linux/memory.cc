#include "platform/memory.h"

#include <linux/capability.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace ingot::platform {
namespace {

// One call moves at most 2 GiB, hence the loop.
bool CopyAll(decltype(process_vm_readv)* copy, pid_t process, uint64_t remote, void* local,
             size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const iovec here{static_cast<char*>(local) + done, bytes - done};
    const iovec there{reinterpret_cast<void*>(remote + done), bytes - done};
    const ssize_t moved = copy(process, &here, 1, &there, 1, 0);
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

// The number after `label` in a file of the kernel's; 0 if there is none.
uint64_t NumberAfter(const std::string& label, const std::string& path) {
  const std::string text = ReadFile(path).value_or("");
  const size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(&text[at + label.size()], nullptr, 10);
}

bool MayLockAnyAmount() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
  return syscall(SYS_capget, &header, sets) == 0 &&
         (sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

}  // namespace

absl::StatusOr<UniqueFd> CreateSharedMemory(size_t bytes) {
  UniqueFd fd(memfd_create("ingot", MFD_CLOEXEC));
  if (!fd || ftruncate(fd.get(), static_cast<off_t>(bytes)) != 0) {
    return ErrnoStatus("cannot create shared memory with memfd_create");
  }
  return fd;
}

bool ReadProcess(pid_t process, uint64_t remote, void* local, size_t bytes) {
  return CopyAll(process_vm_readv, process, remote, local, bytes);
}

bool WriteProcess(pid_t process, uint64_t remote, const void* local, size_t bytes) {
  return CopyAll(process_vm_writev, process, remote, const_cast<void*>(local), bytes);
}

// Yama extends the permission to the named process's descendants. Without Yama none is needed.
void AllowCopiesBySiblings() { prctl(PR_SET_PTRACER, getppid()); }

bool EnableRemoteFence() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) == 0;
}

void RemoteFence() { syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0); }

uint64_t AvailableMemory() {
  uint64_t available =
      (NumberAfter("MemAvailable:", "/proc/meminfo") + NumberAfter("SwapFree:", "/proc/meminfo"))
      << 10;
  if (available == 0) available = UINT64_MAX;
  // A batch job has the limit of its control group, and of each above that.
  const std::string groups = ReadFile("/proc/self/cgroup").value_or("");
  const size_t at = groups.find("0::/");
  if (at == std::string::npos) return available;
  for (std::filesystem::path group = groups.substr(at + 3, groups.find('\n', at) - at - 3);;
       group = group.parent_path()) {
    const std::string files = "/sys/fs/cgroup" + group.string() + "/memory.";
    if (const uint64_t limit = NumberAfter("", files + "max"); limit != 0) {
      available =
          std::min(available, limit - std::min(limit, NumberAfter("anon ", files + "stat") +
                                                          NumberAfter("shmem ", files + "stat")));
    }
    if (!group.has_relative_path()) return available;
  }
}

std::optional<uint64_t> LockedMemoryLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
      MayLockAnyAmount()) {
    return std::nullopt;
  }
  return limit.rlim_cur;
}

}  // namespace ingot::platform
