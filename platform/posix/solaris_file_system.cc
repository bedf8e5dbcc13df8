// Solaris lists its mounts in /etc/mnttab, and has no Lustre client.
#include <sys/statvfs.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/file_system.h"
#include "platform/handles.h"

namespace ingot::platform {

FileSystem FileSystemOf(int fd) {
  struct statvfs facts {};
  if (fstatvfs(fd, &facts) != 0) return {};
  const std::string mounts = ReadFile("/etc/mnttab").value_or("");
  for (const absl::string_view line : absl::StrSplit(mounts, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    if (fields.size() < 4 || fields[2] == "lofs") continue;
    const std::vector<std::string> options = absl::StrSplit(fields[3], ',');
    const auto has = [&](const std::string& option) {
      return std::ranges::find(options, option) != options.end();
    };
    const std::string& name = fields[2];
    if (has(absl::StrCat("dev=", absl::Hex(facts.f_fsid))))
      return {name, name == "zfs" || name == "ufs" || name == "tmpfs", has("llock") ? "llock" : ""};
  }
  return {};
}

int DelayStripingFlags() { return 0; }
bool SetStriping(int, const Striping&) { return false; }
Striping StripingOf(int) { return {}; }

}  // namespace ingot::platform
