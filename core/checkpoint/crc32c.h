#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ingot::checkpoint {

// The CRC-32C of what gave `so_far`, followed by `bytes`.
uint32_t Crc32c(std::span<const std::byte> bytes, uint32_t so_far = 0);

}  // namespace ingot::checkpoint
