#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/handles.h"

namespace ingot {

// Where a buffer lives. The processor may touch only host memory.
enum class MemoryKind : uint8_t { kHost, kDevice };

// An accelerator's allocation, as a transport needs it in order to register it.
struct DeviceMemory {
  uint64_t id;  // Another allocation at the same address has another.
  std::byte* base;
  size_t bytes;
  // A dma-buf of just those bytes, or an empty descriptor.
  platform::UniqueFd (*open_dma_buf)(const DeviceMemory&);
  bool by_address;  // The kernel can also register it like host memory.
};

}  // namespace ingot
