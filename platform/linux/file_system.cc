#include "platform/file_system.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/handles.h"

namespace ingot::platform {
namespace {

constexpr struct {
  uint32_t magic;
  const char* name;
  bool local;
} kKnown[] = {
    {0xef53, "ext4", true},        {0x58465342, "xfs", true},     {0x9123683e, "btrfs", true},
    {0x2fc12fc1, "zfs", true},     {0xf2f52010, "f2fs", true},    {0x01021994, "tmpfs", true},
    {0x858458f6, "ramfs", true},   {0x794c7630, "overlay", true}, {0x6969, "nfs", false},
    {0x0bd00bd0, "lustre", false}, {0x47504653, "gpfs", false},   {0x19830326, "beegfs", false},
    {0xaad7aaea, "panfs", false},  {0x00c36400, "ceph", false},   {0x65735546, "fuse", false},
    {0x01021997, "9p", false},
};

std::string LocalLockOption(int fd) {
  struct stat facts {};
  if (fstat(fd, &facts) != 0) return "";
  const std::string device = absl::StrCat(major(facts.st_dev), ":", minor(facts.st_dev));
  const std::string mounts = ReadFile("/proc/self/mountinfo").value_or("");
  for (const absl::string_view line : absl::StrSplit(mounts, '\n')) {
    const std::vector<absl::string_view> fields = absl::StrSplit(line, ' ');
    if (fields.size() < 3 || fields[2] != device) continue;
    const std::vector<absl::string_view> options = absl::StrSplit(fields.back(), ',');
    for (const char* option : {"nolock", "local_lock=all", "local_lock=posix", "localflock"}) {
      if (std::ranges::find(options, option) != options.end()) return option;
    }
  }
  return "";
}

constexpr uint32_t kPlainLayout = 0x0bd10bd0;
constexpr uint32_t kLayoutWithPool = 0x0bd30bd0;
constexpr uint16_t kMostStripes = 2000;

// Lustre's lov_user_md_v1, and room for what follows it: the name of a pool, if the magic says so,
// and six words for each stripe, of which the last is its server.
struct Layout {
  uint32_t magic = kPlainLayout;
  uint32_t pattern = 0;
  uint64_t object[2] = {};
  uint32_t stripe_size = 0;
  uint16_t stripe_count = kMostStripes;
  uint16_t stripe_offset = 0;
  uint32_t rest[4 + 6 * kMostStripes] = {};
};

}  // namespace

FileSystem FileSystemOf(int fd) {
  struct statfs facts {};
  FileSystem found;
  if (fstatfs(fd, &facts) != 0) return found;
  for (const auto& known : kKnown) {
    if (known.magic == static_cast<uint32_t>(facts.f_type)) found = {known.name, known.local, ""};
  }
  if (!found.local) found.local_locks = LocalLockOption(fd);
  return found;
}

int DelayStripingFlags() { return O_NOCTTY | O_ASYNC; }

bool SetStriping(int fd, const Striping& striping) {
  const auto layout = std::make_unique<Layout>();
  layout->stripe_size = static_cast<uint32_t>(striping.unit);
  layout->stripe_count = static_cast<uint16_t>(striping.factor);
  layout->stripe_offset = static_cast<uint16_t>(striping.start);
  return ioctl(fd, _IOW('f', 154, long), layout.get()) == 0;  // NOLINT(google-runtime-int)
}

Striping StripingOf(int fd) {
  const auto layout = std::make_unique<Layout>();
  if (ioctl(fd, _IOW('f', 155, long), layout.get()) != 0 ||  // NOLINT(google-runtime-int)
      (layout->magic != kPlainLayout && layout->magic != kLayoutWithPool))
    return {};
  return {layout->stripe_count, layout->stripe_size,
          layout->rest[layout->magic == kLayoutWithPool ? 9 : 5]};
}

}  // namespace ingot::platform
