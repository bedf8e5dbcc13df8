#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/handles.h"
#include "platform/pci.h"

namespace ingot {

// Where a buffer lives. The processor may touch only host memory.
enum class MemoryKind : uint8_t { kHost, kDevice };

// An accelerator's allocation, as a transport needs it in order to register it.
struct DeviceMemory {
  uint64_t id;  // Another allocation at the same address has another.
  std::byte* base;
  size_t bytes;
  // A dma-buf of the pages that hold those bytes, or an empty descriptor.
  platform::UniqueFd (*open_dma_buf)(const DeviceMemory&);
  bool by_address;  // The kernel can also register it like host memory.
  const platform::PciPlace* place;

  // Small allocations share pages.
  std::span<std::byte> Pages() const {
    const uintptr_t page = getpagesize();
    const uintptr_t before = reinterpret_cast<uintptr_t>(base) % page;
    return {base - before, (before + bytes + page - 1) / page * page};
  }
};

// Mapping or registering an allocation keeps it from being freed, so caches of those are bounded.
class AllocationQuota {
 public:
  // Ask for each entry in turn, the latest used first.
  bool Keeps(uint64_t bytes) {
    return ++count_ <= kAlwaysKept ||
           (count_ <= kMost && (older_bytes_ += bytes) <= kMostOlderBytes);
  }

 private:
  static constexpr int kAlwaysKept = 64;
  static constexpr int kMost = 1024;
  static constexpr uint64_t kMostOlderBytes = 1 << 30;

  int count_ = 0;
  uint64_t older_bytes_ = 0;
};

}  // namespace ingot
