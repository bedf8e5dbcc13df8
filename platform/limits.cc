#include "platform/limits.h"

#include <sys/resource.h>

#include "absl/strings/str_cat.h"

namespace ingot::platform {
namespace {

#ifdef RLIMIT_NPROC
constexpr int kProcessResource = RLIMIT_NPROC;
#else
constexpr int kProcessResource = -1;  // POSIX has none, and getrlimit refuses this.
#endif

// In the order of Limit.
constexpr struct {
  int resource;
  const char* option;
  const char* unit;  // Null for a size.
} kResources[] = {
    {RLIMIT_AS, "-v"},    {RLIMIT_CPU, "-t", " s of processor time"},         {RLIMIT_DATA, "-d"},
    {RLIMIT_FSIZE, "-f"}, {kProcessResource, "-u", " processes and threads"}, {RLIMIT_STACK, "-s"}};

}  // namespace

std::optional<uint64_t> SoftLimit(Limit limit) {
  rlimit values{};
  if (getrlimit(kResources[static_cast<size_t>(limit)].resource, &values) != 0 ||
      values.rlim_cur == RLIM_INFINITY)
    return std::nullopt;
  return values.rlim_cur;
}

std::string DescribeLimits(std::initializer_list<Limit> limits) {
  std::string text;
  for (const Limit limit : limits) {
    const auto value = SoftLimit(limit);
    if (!value) continue;
    const auto& [resource, option, unit] = kResources[static_cast<size_t>(limit)];
    absl::StrAppend(&text, "; ulimit ", option, " allows ");
    if (unit == nullptr && *value % 1024 == 0) {
      absl::StrAppend(&text, *value / 1024, " KiB");
    } else {
      absl::StrAppend(&text, *value, unit != nullptr ? unit : " bytes");
    }
  }
  return text;
}

absl::Status CheckFileSize(uint64_t end) {
  if (end <= SoftLimit(Limit::kFileSize).value_or(UINT64_MAX)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("a file of ", end, " bytes is too large", DescribeLimits({Limit::kFileSize})));
}

absl::Status CheckSharedMemorySize(uint64_t bytes) {
  if (CheckFileSize(bytes).ok()) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot create ", bytes, " bytes of shared memory, which counts as a file",
                   DescribeLimits({Limit::kFileSize})));
}

}  // namespace ingot::platform
