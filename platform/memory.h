// Memory that crosses processes.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "platform/handles.h"

namespace ingot::platform {

// Zeroed shared memory with no name, so nothing outlives its last user.
absl::StatusOr<UniqueFd> CreateSharedMemory(size_t bytes);

// Copies straight between two processes. False if the system denies it, or any byte is missing.
bool ReadProcess(pid_t process, uint64_t remote, void* local, size_t bytes);
bool WriteProcess(pid_t process, uint64_t remote, const void* local, size_t bytes);

// Takes the maker of this socket for the launcher. A wrapper may stand between it and this process.
void NoteLauncher(int socket);

// Lets all that the launcher, or else the parent, has started use those two calls on this process.
void AllowCopiesBySiblings();

// After EnableRemoteFence has succeeded in two processes, RemoteFence in one of them acts as a
// full memory fence in both, so the other needs none on its fast path.
bool EnableRemoteFence();
void RemoteFence();

// The same between the threads of this process.
bool EnableThreadFence();
void FenceAllThreads();

// About how many more bytes this process could get.
uint64_t AvailableMemory();

// How many bytes this process may pin, or nothing if there is no limit.
std::optional<uint64_t> LockedMemoryLimit();

inline void PrefetchToWrite(const void* line) {
#if defined(__x86_64__)
  // The compiler's builtin would fetch it for reading, in a build for any x86-64.
  asm volatile("prefetchw (%0)" : : "r"(line));
#else
  __builtin_prefetch(line, 1);
#endif
}

// Tells the processor that the caller is spinning.
inline void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

}  // namespace ingot::platform
