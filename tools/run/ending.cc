#include "tools/run/ending.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "platform/limits.h"

namespace ingot::run {
namespace {

double Seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

// Linux holds a process to its limit by a clock that counts ticks, and on a busy machine runs well
// ahead of the usage that it reports. The clock can be read until the process is reaped.
double CpuSeconds([[maybe_unused]] pid_t process) {
  timespec time{};
#ifdef __linux__
  clock_gettime(static_cast<clockid_t>(~static_cast<unsigned>(process) << 3), &time);
#endif
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// Not all of it, since for a wrapper's child only the usage is known.
bool IsMostOfCpuLimit(double seconds) {
  const auto limit = platform::SoftLimit(platform::Limit::kCpuTime);
  return limit && seconds >= 0.75 * static_cast<double>(*limit);
}

std::optional<Ending> Collect(idtype_t kind, pid_t process, int options) {
  siginfo_t ended{};
  if (waitid(kind, process, &ended, WEXITED | WNOWAIT | options) != 0 || ended.si_pid == 0)
    return std::nullopt;
  Ending ending{.process = ended.si_pid, .cpu_seconds = CpuSeconds(ended.si_pid)};
  rusage usage{};
  wait4(ending.process, &ending.status, 0, &usage);
  ending.cpu_seconds =
      std::max(ending.cpu_seconds, Seconds(usage.ru_utime) + Seconds(usage.ru_stime));
  return ending;
}

// A wrapper may have set the limit, and then its value is not known here.
std::string NameLimit(platform::Limit limit, const char* option) {
  const std::string known = platform::DescribeLimits({limit});
  return known.empty() ? absl::StrCat("; see ulimit ", option) : known;
}

}  // namespace

Ending AwaitChild(pid_t process) { return Collect(P_PID, process, 0).value_or(Ending()); }

std::optional<Ending> ReapChild() { return Collect(P_ALL, 0, WNOHANG); }

int ExitCodeOf(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string DescribeEnding(int status) {
  if (!WIFSIGNALED(status)) return absl::StrCat("exited with status ", WEXITSTATUS(status));
  return absl::StrCat("was killed by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)),
                      ")");
}

std::string BlameLimits(const Ending& ending, bool spoke) {
  using enum platform::Limit;
  if (ending.status == 0) return "";
  const int signal = ExitCodeOf(ending.status) - 128;  // Also as a wrapper script passes it on.
  if (signal == SIGXCPU || (signal == SIGKILL && IsMostOfCpuLimit(ending.cpu_seconds)))
    return NameLimit(kCpuTime, "-t");
  if (signal == SIGXFSZ) return NameLimit(kFileSize, "-f");
  // Programs meet a lack of memory in every way: they crash, abort or exit.
  std::string memory = platform::DescribeLimits({kAddressSpace, kData});
  if (signal != SIGSEGV || spoke) return memory;
  return absl::StrCat(" before MPI_Init", platform::DescribeLimits({kStack}), memory);
}

bool IsNearCpuLimit() {
  return IsMostOfCpuLimit(
      std::max(CpuSeconds(getpid()), static_cast<double>(std::clock()) / CLOCKS_PER_SEC));
}

}  // namespace ingot::run
