#include "platform/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "absl/strings/str_cat.h"
#include "platform/limits.h"

namespace ingot::platform {

// It has a name only between two calls.
absl::StatusOr<UniqueFd> CreateSharedMemory(size_t bytes) {
  if (absl::Status status = CheckSharedMemorySize(bytes); !status.ok()) return status;
  const std::string name = absl::StrCat("/ingot-", getpid(), "-", std::random_device()());
  UniqueFd fd(shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600));
  if (fd) shm_unlink(name.c_str());
  if (!fd || ftruncate(fd.get(), static_cast<off_t>(bytes)) != 0)
    return ErrnoStatus("cannot create shared memory with shm_open");
  // Its file system may be small, which would otherwise show as a SIGBUS.
  if (absl::Status status = CommitMemory(fd.get(), 0, bytes); !status.ok()) return status;
  return fd;
}

// POSIX has no copy between processes, and no fence in another one.
bool ReadProcess(pid_t, uint64_t, void*, size_t) { return false; }
bool WriteProcess(pid_t, uint64_t, const void*, size_t) { return false; }
void NoteLauncher(int) {}
void AllowCopiesBySiblings() {}
bool EnableRemoteFence() { return false; }
void RemoteFence() {}
bool EnableThreadFence() { return false; }
void FenceAllThreads() {}

// An upper bound; CommitMemory finds out the rest.
uint64_t AvailableMemory() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

// POSIX has no limit that can be asked for. Registering more than is allowed fails, and falls back.
std::optional<uint64_t> LockedMemoryLimit() { return std::nullopt; }

}  // namespace ingot::platform
