#include "platform/memory.h"

#include <linux/capability.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/limits.h"

namespace ingot::platform {
namespace {

pid_t launcher = 0;  // Stays 0 if it is outside this process's PID namespace.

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

// Where each version of control groups keeps a limit, and the use that cannot be reclaimed.
struct MemoryController {
  const char* mount;
  const char* limit;
  const char* anonymous;
  const char* shared;
};
constexpr MemoryController kVersion1 = {"/sys/fs/cgroup/memory", "limit_in_bytes", "total_rss ",
                                        "total_shmem "};
constexpr MemoryController kVersion2 = {"/sys/fs/cgroup", "max", "anon ", "shmem "};

// A batch job has the limit of its control group, and of each above that.
uint64_t RoomInGroup(const MemoryController& controller, std::filesystem::path group) {
  for (uint64_t room = UINT64_MAX;; group = group.parent_path()) {
    const std::string files = absl::StrCat(controller.mount, group.string(), "/memory.");
    if (const uint64_t limit = NumberAfter("", files + controller.limit); limit != 0) {
      const uint64_t used = NumberAfter(controller.anonymous, files + "stat") +
                            NumberAfter(controller.shared, files + "stat");
      room = std::min(room, limit - std::min(limit, used));
    }
    if (!group.has_relative_path()) return room;
  }
}

bool MayLockAnyAmount() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
  return syscall(SYS_capget, &header, sets) == 0 &&
         (sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

}  // namespace

absl::StatusOr<UniqueFd> CreateSharedMemory(size_t bytes) {
  if (absl::Status status = CheckSharedMemorySize(bytes); !status.ok()) return status;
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

void NoteLauncher(int socket) {
  ucred maker{};
  socklen_t size = sizeof maker;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &maker, &size) == 0) launcher = maker.pid;
}

// Yama extends the permission to the named process's descendants. Without Yama none is needed.
void AllowCopiesBySiblings() { prctl(PR_SET_PTRACER, launcher != 0 ? launcher : getppid()); }

bool EnableRemoteFence() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) == 0;
}

bool EnableThreadFence() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void FenceAllThreads() { syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0); }

void RemoteFence() { syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0); }

uint64_t AvailableMemory() {
  uint64_t available =
      (NumberAfter("MemAvailable:", "/proc/meminfo") + NumberAfter("SwapFree:", "/proc/meminfo"))
      << 10;
  if (available == 0) available = UINT64_MAX;
  const std::string groups = ReadFile("/proc/self/cgroup").value_or("");
  for (const absl::string_view line : absl::StrSplit(groups, '\n')) {
    // A number, the controllers (none in version 2), and the group.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<absl::string_view> controllers = absl::StrSplit(fields[1], ',');
    if (fields[1].empty() || std::ranges::count(controllers, "memory") != 0)
      available =
          std::min(available, RoomInGroup(fields[1].empty() ? kVersion2 : kVersion1, fields[2]));
  }
  return available;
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
