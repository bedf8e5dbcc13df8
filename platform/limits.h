// The limits that ulimit sets on this process, for messages that name them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace ingot::platform {

enum class Limit : uint8_t { kAddressSpace, kCpuTime, kData, kFileSize, kProcesses, kStack };

// In bytes, seconds or processes; nothing if there is no limit.
std::optional<uint64_t> SoftLimit(Limit limit);

// To end a message with: "; ulimit -v allows 900 KiB" for each of them that is set.
std::string DescribeLimits(std::initializer_list<Limit> limits);

// Whether a file may reach `end` bytes. Ask first: the system answers with SIGXFSZ, which kills.
absl::Status CheckFileSize(uint64_t end);

// The same for shared memory, which counts as a file.
absl::Status CheckSharedMemorySize(uint64_t bytes);

}  // namespace ingot::platform
