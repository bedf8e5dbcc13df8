#include "tools/run/run.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "core/base/settings.h"
#include "core/base/text.h"
#include "core/diagnostics/probe_report.h"
#include "tools/run/allocation.h"
#include "tools/run/foreign.h"

namespace ingot::run {
namespace {

constexpr const char* kUsage =
    R"(usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: OPTION... PROGRAM...]
Starts an MPI job. 'ingot run' and 'mpirun' are the same command.

  -n, -np N                  number of ranks (default: one per slot, or per core)
  -H, -host, -hosts LIST     hosts and their slots, such as a:2,b:2
  -f, -hostfile, -machinefile FILE
                             a host on each line: a, a:4, a 4 or a slots=4
                             (default: the Slurm, PBS, LSF or Grid Engine job's, or this machine)
  -N, -ppn N                 slots on every host
  --map-by OBJECT[:PE=N]     deal ranks round the objects, with N cores each: node, socket, numa,
                             l3cache, core (default) or hwthread; ppr:N:OBJECT puts N on each
  --rank-by core|node        number them within an object first, or round the hosts
  --bind-to OBJECT|none      default: an equal share of the cores, if the ranks fit
  --use-hwthread-cpus        count hardware threads as cores
  --rankfile FILE            a rank on each line: rank 0=a slot=0-3
  --report-bindings          say where each rank is bound
  -x NAME[=VALUE], -genv NAME VALUE
                             set a variable for all ranks; -x again, for a later program's own
  -env NAME VALUE            set a variable for this program's ranks
  -wdir FOLDER               this program's working directory
  -path FOLDERS              where to look for this program
  -configfile, --app FILE    a program, with its options, on each line
  --abi mpich|openmpi        run a program that was built for that MPI
  --mca NAME VALUE           Open MPI's common parameters become settings
  -l, --tag-output           start each line of output with its rank
  --output-filename FOLDER   also write each rank's output to FOLDER/1/rank.N/
  -outfile-pattern, -errfile-pattern PATTERN
                             write it there instead; %r is the rank and %h the host
  --stdin RANK|none          who gets the input (default: 0)
  --timeout SECONDS          end the job after so long
  -q                         print none of mpiexec's warnings
  --rsh COMMAND              remote shell, called as COMMAND HOST LINE (default: srun in a Slurm
                             job, and ssh elsewhere)
  --fanout N                 each host reaches at most N further ones (default: 64)
  --restarts N               start a job that fails again, up to N times
  --checkpoint-dir FOLDER    save the job there at SIGTERM, or at 'ingot checkpoint'; it must be
                             linked with -static, and --restarts goes on from the last save
  --checkpoint-every SECONDS save it that often too
  --profile FOLDER           write profile.json and report.html there
  --trace                    add trace.json, for Perfetto
  --with-ft ulfm             let the job outlive its ranks, for programs that use ULFM
  -usize N                   the value of MPI_UNIVERSE_SIZE (default: the number of slots)
  --oversubscribe, --allow-run-as-root
                             accepted, and never needed

Example: mpiexec -n 8 --host node1:4,node2:4 ./app input.dat
)";

}  // namespace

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

Settings SettingsOf(const Options& options) {
  std::vector<const char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  for (const std::string& variable : options.environment) variables.push_back(variable.c_str());
  variables.push_back(nullptr);
  return Settings::From(variables.data()).value_or(Settings());
}

absl::StatusOr<Placement> PlaceHere(Options options) {
  if (std::vector<Host>& hosts = options.programs.front().hosts; hosts.empty()) {
    auto allocation = FindAllocation();
    if (!allocation.ok()) return allocation.status();
    hosts = *std::move(allocation);
  }
  // The agents look for themselves, and looking takes longer than starting a small job.
  const bool counts = options.binding.per_object != 0 || options.programs.front().ranks == 0;
  return Place(options, counts ? platform::Topology::Load() : platform::Topology());
}

int Launch(Options options) {
  // Ranks may work in other folders.
  std::error_code ignored;
  if (const std::string folder = SettingsOf(options).profile; !folder.empty() && folder[0] != '/')
    options.environment.push_back("INGOT_PROFILE=" +
                                  std::filesystem::absolute(folder, ignored).string());
  absl::Status status = CheckSettings(options);
  if (!options.abi.empty()) status.Update(EnvironmentForAbi(options.abi).status());
  const auto placement = status.ok() ? PlaceHere(options) : status;
  for (const std::string& warning : options.warnings) {
    if (!options.quiet) Say("warning: " + warning);
  }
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
