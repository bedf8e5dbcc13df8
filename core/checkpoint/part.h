// One rank's file of one checkpoint. docs/checkpoints.md describes the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "core/datatype/buffer.h"

namespace ingot::checkpoint {

using Regions = std::map<std::string, Buffer>;

struct Identity {
  uint32_t ranks;
  uint32_t rank;
  uint64_t number;
  uint64_t token;  // Random, and the same in all parts of one save.
};

// Thrown for a file that is missing, cut short or altered.
struct Damage {
  std::string what;
};

// Returns once it is on the disk.
void WritePart(const std::filesystem::path& path, const Identity& identity, const Regions& regions);

struct Part {
  Identity identity;
  std::map<std::string, uint64_t> sizes;
};

// Reads all of it, and fills those of `regions` that it has, which must be of their saved sizes.
Part ReadPart(const std::filesystem::path& path, const Regions& regions);

// Makes the names in a folder as durable as the files.
void FlushFolder(const std::filesystem::path& folder);

[[noreturn]] void FailOnDisk(const char* what, const std::filesystem::path& path);

}  // namespace ingot::checkpoint
