// The commands that speak to a running job, or bring back a saved one.
#include <algorithm>
#include <cstdio>

#include "core/base/text.h"
#include "tools/run/control.h"
#include "tools/run/run.h"
#include "tools/run/saves.h"

namespace ingot::run {
namespace {

// Prints it if help is wanted, or the arguments do not `fit`, and gives the exit status.
std::optional<int> Usage(std::span<const std::string> arguments, bool fit, const char* usage) {
  const bool asked =
      std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") != 0;
  if (fit && !asked) return std::nullopt;
  std::fputs(usage, asked ? stdout : stderr);
  return asked ? 0 : 2;
}

int PrintAnswer(const absl::StatusOr<std::string>& answer) {
  answer.ok() ? void(std::fputs(answer->c_str(), stdout)) : Say(answer.status().message());
  return answer.ok() ? 0 : absl::IsInvalidArgument(answer.status()) ? 2 : 1;
}

}  // namespace

int StatusCommand(std::span<const std::string> arguments) {
  std::vector<std::string> rest(arguments.begin(), arguments.end());
  const bool json = std::erase(rest, "--json") != 0;
  const auto status = Usage(arguments, rest.size() == 1, R"(usage: ingot status PID [--json]
Shows what each rank of a running job is in, since when, and whom it waits for. PID is the job's
mpiexec.
)");
  return status ? *status : PrintAnswer(AskLauncher(rest[0], json ? "json" : "status", 950));
}

int CheckpointCommand(std::span<const std::string> arguments) {
  const auto status = Usage(arguments, arguments.size() == 1, R"(usage: ingot checkpoint PID
Saves a job that was started with --checkpoint-dir, and lets it run on. PID is the job's mpiexec.
)");
  return status ? *status : PrintAnswer(AskLauncher(arguments[0], "save", -1));
}

int RestartCommand(std::span<const std::string> arguments) {
  if (const auto status = Usage(arguments, !arguments.empty() && !arguments[0].starts_with('-'),
                                R"(usage: ingot restart FOLDER [OPTION...]
Goes on with the job that was last saved in FOLDER, and saves it there again. The options are
mpiexec's, such as --host; the programs and their numbers of ranks come from the save.
)"))
    return *status;
  const auto options = OptionsToResume(arguments[0], arguments.subspan(1));
  if (options.ok()) return Launch(*options);
  Say(options.status().message());
  return 2;
}

}  // namespace ingot::run
