#include "tools/bench/job.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "platform/handles.h"
#include "platform/host.h"
#include "tools/run/run.h"

namespace ingot::bench {

BenchJob RunBenchJob(run::Options options, const char* role) {
  options.programs[0].command = {platform::ExecutablePath(), "bench", role};
  auto pipe = platform::MakePipe();
  const pid_t process = pipe.ok() ? fork() : -1;
  if (process < 0) return {};
  if (process == 0) {
    dup2(pipe->second.get(), STDOUT_FILENO);
    _exit(std::freopen("/dev/null", "r", stdin) != nullptr ? run::Launch(options) : 1);
  }
  pipe->second = {};
  std::string output = platform::ReadAll(pipe->first.get()).value_or("");
  int status = 0;
  waitpid(process, &status, 0);
  return {status == 0, std::move(output)};
}

}  // namespace ingot::bench
