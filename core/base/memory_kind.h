#pragma once

#include <cstdint>

namespace ingot {

// Where a buffer lives. The processor may touch only host memory.
enum class MemoryKind : uint8_t { kHost, kDevice };

}  // namespace ingot
