// What kind of file system holds a file, and how Lustre spreads the file over its servers.
#pragma once

#include <cstdint>
#include <string>

namespace ingot::platform {

struct FileSystem {
  std::string name = "unknown";
  bool local = false;  // Known to be this node's own.
  // The mount option, if any, that hides this node's locks from the others.
  std::string local_locks;
};

FileSystem FileSystemOf(int fd);

// The defaults leave the choice to the file system.
struct Striping {
  bool operator==(const Striping&) const = default;

  int64_t factor = 0;  // How many servers, or -1 for all.
  int64_t unit = 0;    // In bytes.
  int64_t start = -1;  // The first server.
};

// With these flags, Lustre creates a file that awaits SetStriping. Others ignore them.
int DelayStripingFlags();
// These are only for a file on Lustre.
bool SetStriping(int fd, const Striping& striping);
Striping StripingOf(int fd);

}  // namespace ingot::platform
