#include "tools/run/ending.h"

#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "platform/limits.h"

namespace ingot::run {
namespace {

double Seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

// Not all of it: the kernel counts by the tick for the limit, and more finely for the usage.
bool UsedMostTime(const rusage& usage) {
  const auto limit = platform::SoftLimit(platform::Limit::kCpuTime);
  return limit &&
         Seconds(usage.ru_utime) + Seconds(usage.ru_stime) >= 0.75 * static_cast<double>(*limit);
}

// A wrapper may have set the limit, and then its value is not known here.
std::string NameLimit(platform::Limit limit, const char* option) {
  const std::string known = platform::DescribeLimits({limit});
  return known.empty() ? absl::StrCat("; see ulimit ", option) : known;
}

}  // namespace

int ExitCodeOf(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string DescribeEnding(int status) {
  if (!WIFSIGNALED(status)) return absl::StrCat("exited with status ", WEXITSTATUS(status));
  return absl::StrCat("was killed by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)),
                      ")");
}

std::string BlameLimits(int status, const rusage& usage, bool spoke) {
  using enum platform::Limit;
  if (status == 0) return "";
  const int signal = ExitCodeOf(status) - 128;  // Also as a wrapper script passes it on.
  if (signal == SIGXCPU || (signal == SIGKILL && UsedMostTime(usage)))
    return NameLimit(kCpuTime, "-t");
  if (signal == SIGXFSZ) return NameLimit(kFileSize, "-f");
  // Programs meet a lack of memory in every way: they crash, abort or exit.
  const std::string memory = platform::DescribeLimits({kAddressSpace, kData});
  if (signal != SIGSEGV || spoke) return memory;
  return absl::StrCat(" before MPI_Init", platform::DescribeLimits({kStack}), memory);
}

bool IsNearCpuLimit() {
  rusage usage{};
  return getrusage(RUSAGE_SELF, &usage) == 0 && UsedMostTime(usage);
}

}  // namespace ingot::run
