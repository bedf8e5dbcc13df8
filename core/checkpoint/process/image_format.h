// The file that holds one rank's process. Only the program that wrote it reads all of it, as that
// has the code to do so linked in; any later launcher must be able to read the header.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace ingot::image {

inline constexpr uint32_t kVersion = 1;
inline constexpr std::array<char, 8> kMagic = {'I', 'N', 'G', 'O', 'T', 'I', 'M', 'G'};

// Sections follow, and last a CRC-32C of all before it.
struct Header {
  std::array<char, 8> magic = kMagic;
  uint32_t version = kVersion;
  int32_t rank = 0;
  int32_t ranks = 0;
  uint32_t executable_crc = 0;
  uint64_t executable_bytes = 0;
  std::array<char, 4096> executable{};  // Its path.
};

std::string FolderOfSave(const std::string& folder, int64_t save);
std::string PathIn(const std::string& folder_of_save, int rank);

absl::StatusOr<Header> ReadHeader(const std::string& path, int rank);
// Fills in the size and checksum of the executable at that path.
absl::Status MeasureExecutable(const std::string& path, Header& header);
absl::Status CheckExecutable(const std::string& path, const Header& header);

}  // namespace ingot::image
