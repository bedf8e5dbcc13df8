#include "tools/run/run.h"

#include <algorithm>
#include <cstdio>

#include "core/base/settings.h"
#include "core/base/text.h"
#include "core/diagnostics/probe_report.h"
#include "platform/host.h"

namespace ingot::run {
namespace {

constexpr const char* kUsage =
    R"(usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: OPTION... PROGRAM...]
Starts an MPI job. 'ingot run' and 'mpirun' are the same command.

  -n, -np N                  number of ranks (default: one per slot, or per core)
  -H, -host, -hosts LIST     hosts and their slots, such as a:2,b:2
  -f, -hostfile, -machinefile FILE
                             a host on each line: a, a:4, a 4 or a slots=4
  -ppn N                     slots on every host
  --map-by core|node         fill each host in turn (default), or deal round the hosts
  --bind-to core|none        default: an equal share of the cores, if the ranks fit
  -x NAME[=VALUE], -genv NAME VALUE
                             set a variable for all ranks; -x again, for a later program's own
  -env NAME VALUE            set a variable for this program's ranks
  -wdir FOLDER               this program's working directory
  --rsh COMMAND              remote shell, called as COMMAND HOST LINE (default: ssh)
  --restarts N               start a job that fails again, up to N times
  --oversubscribe, --allow-run-as-root
                             accepted, and never needed

Example: mpiexec -n 8 --host node1:4,node2:4 ./app input.dat
)";

// Once here, rather than once in every rank.
absl::Status CheckSettings(const Options& options) {
  absl::Status status = Settings::FromEnvironment().status();
  for (const Program& program : options.programs) {
    std::vector<const char*> variables;
    for (const auto* list : {&options.environment, &program.environment}) {
      for (const std::string& variable : *list) variables.push_back(variable.c_str());
    }
    variables.push_back(nullptr);
    status.Update(Settings::From(variables.data()).status());
  }
  return status;
}

// As the ranks will find them, but for those of one program.
Settings SettingsOf(const Options& options) {
  std::vector<const char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  for (const std::string& variable : options.environment) variables.push_back(variable.c_str());
  variables.push_back(nullptr);
  return Settings::From(variables.data()).value_or(Settings());
}

}  // namespace

int Launch(const Options& options) {
  const absl::Status settings = CheckSettings(options);
  const int cores = std::max(static_cast<int>(platform::AllowedCores().size()), 1);
  const auto placement = settings.ok() ? Place(options, cores) : settings;
  if (placement.ok()) return RunJob(options, *placement, SettingsOf(options));
  Say(placement.status().message());
  return 2;
}

int RunCommand(std::span<const std::string> arguments) {
  const auto options = ParseOptions(arguments);
  if (!options.ok()) {
    Say(options.status().message());
    return 2;
  }
  if (!options->help && !options->version) return Launch(*options);
  std::fputs(options->help ? kUsage : (DescribeBuild() + "\n").c_str(), stdout);
  return 0;
}

}  // namespace ingot::run
