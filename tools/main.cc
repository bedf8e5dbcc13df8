// The one binary. Links such as mpicc and mpiexec select a subcommand.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/diagnostics/probe_report.h"
#include "platform/limits.h"
#include "tools/bench/bench.h"
#include "tools/cc/cc.h"
#include "tools/probe/probe.h"
#include "tools/run/process.h"
#include "tools/run/run.h"

namespace ingot {
namespace {

constexpr const char* kUsage = R"(usage: ingot COMMAND [ARGUMENT...]

  probe       show which transports this binary can use here, and why not the others
  run         start an MPI job (also: mpiexec, mpirun)
  status      show what each rank of a running job is doing
  checkpoint  save a running job now
  restart     go on with a job that was saved
  bench       measure the transports
  cc          compile and link a C program (also: mpicc)
  c++         the same for C++ (also: mpicxx)
  fort        the same for Fortran (also: mpifort)

Each takes --help. 'ingot --version' prints the version and the flags of this build.
)";

struct Command {
  absl::string_view name;
  std::vector<absl::string_view> links;
  int (*run)(std::span<const std::string>);
};

int Main(std::span<const std::string> words) {
  const Command commands[] = {{"probe", {}, probe::ProbeCommand},
                              {"run", {"mpiexec", "mpirun"}, run::RunCommand},
                              {"status", {}, run::StatusCommand},
                              {"checkpoint", {}, run::CheckpointCommand},
                              {"restart", {}, run::RestartCommand},
                              {"bench", {}, bench::BenchCommand},
                              {"cc", {"mpicc"}, cc::CompileC},
                              {"c++", {"mpicxx", "mpic++", "mpiCC"}, cc::CompileCxx},
                              {"fort", {"mpifort", "mpif90", "mpif77"}, cc::CompileFortran}};
  const std::string called = words[0].substr(words[0].rfind('/') + 1);
  const std::string first = words.size() > 1 ? words[1] : "";
  // What the launcher runs on each other host.
  if (first == "--agent")
    return run::RunAgent(platform::UniqueFd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)),
                         platform::UniqueFd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)));
  if (first == "--spawn") return run::SpawnCommand();
  for (const Command& command : commands) {
    if (std::ranges::count(command.links, called) != 0) return command.run(words.subspan(1));
  }
  std::vector<absl::string_view> names;
  for (const Command& command : commands) {
    if (command.name == first) return command.run(words.subspan(2));
    names.push_back(command.name);
  }
  if (first == "--version" || first == "--help" || first == "-h" || first == "help" ||
      first.empty()) {
    std::fputs(first == "--version" ? (DescribeBuild() + "\n").c_str() : kUsage,
               first.empty() ? stderr : stdout);
    return first.empty() ? 2 : 0;
  }
  Say(absl::StrCat("'", first, "' is not a command",
                   DidYouMean(first, names, "; see --help", "'", "'")));
  return 2;
}

}  // namespace
}  // namespace ingot

int main(int argc, char** argv) {
  // If a standard stream is closed, its number must not go to a pipe or socket.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  ingot::run::SurviveFileSizeLimit();
  try {
    const int status = argc > 0 ? ingot::Main(std::vector<std::string>(argv, argv + argc)) : 2;
    const int flushed = ingot::run::FlushOutput();
    return status != 0 ? status : flushed;
  } catch (const std::bad_alloc&) {
    using enum ingot::platform::Limit;
    ingot::Say("out of memory" + ingot::platform::DescribeLimits({kAddressSpace, kData}));
    _exit(1);  // This may be a forked agent.
  }
}
