#include "core/checkpoint/crc32c.h"

#include <array>
#include <cstring>

namespace ingot::checkpoint {
namespace {

// Row i gives what a byte contributes when i more follow it.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0x82f63b78 : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

#ifdef __x86_64__
// Takes the whole words, and leaves the rest.
[[gnu::target("sse4.2")]] uint32_t ByInstruction(uint64_t crc, std::span<const std::byte>& bytes) {
  const size_t whole = bytes.size() / 8 * 8;
  for (const std::byte *next = bytes.data(), *end = next + whole; next != end; next += 8) {
    uint64_t word = 0;
    std::memcpy(&word, next, sizeof word);
    crc = __builtin_ia32_crc32di(crc, word);
  }
  bytes = bytes.subspan(whole);
  return static_cast<uint32_t>(crc);
}
#endif

}  // namespace

uint32_t Crc32c(std::span<const std::byte> bytes, uint32_t so_far) {
  uint32_t crc = ~so_far;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = ByInstruction(crc, bytes);
#endif
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    const uint64_t carried = crc;
    crc = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i)
      crc ^= kTables[7 - i][(static_cast<uint8_t>(bytes[i]) ^ carried >> 8 * i) & 255];
  }
  for (const std::byte byte : bytes)
    crc = crc >> 8 ^ kTables[0][(crc ^ static_cast<uint8_t>(byte)) & 255];
  return ~crc;
}

}  // namespace ingot::checkpoint
