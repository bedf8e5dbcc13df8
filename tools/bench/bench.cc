#include "tools/bench/bench.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "accel/selected.h"
#include "core/base/text.h"
#include "core/bootstrap/launch_environment.h"
#include "core/runtime/components.h"
#include "platform/host.h"
#include "tools/bench/check.h"
#include "tools/bench/device.h"
#include "tools/bench/job.h"
#include "tools/bench/measure.h"
#include "tools/run/run.h"

namespace ingot::bench {
namespace {

constexpr const char* kUsage =
    R"(usage: ingot bench [--json] [--check | --memory host|cuda] [MPIEXEC OPTION...]
Measures latency, bandwidth and message rate on each usable transport, side by side. By default
it runs two ranks here; with a host list, one rank per slot. With more than two it measures
pairs of them, and names the slow ones. Under 'srun --mpi=pmi2' it measures that job's own
choice of transports. With --memory cuda it measures two ranks' device buffers at several sizes,
beside a plain copy.

With --check it proves a cluster: on each rail, every pair of hosts verifies messages of every
size and is timed. It names what is wrong, missing or slow, and then exits with 1.

Example: ingot bench --host node1,node2,node3
)";

// How the measuring ranks are told apart from a user's call.
constexpr const char* kAsRank = "--as-rank";

int Print(const std::vector<TransportResult>& results, bool json) {
  std::fputs((json ? ResultsJson(results) : ResultsTable(results)).c_str(), stdout);
  return std::ranges::any_of(results,
                             [](const TransportResult& each) { return each.pairs.empty(); })
             ? 1
             : 0;
}

std::vector<PairResult> MeasureTransport(run::Options options, const std::string& name) {
  options.environment.push_back("INGOT_TRANSPORTS=" + name);
  const BenchJob job = RunBenchJob(std::move(options), kAsRank);
  return ParsePairs(job.succeeded ? job.output : "");
}

absl::StatusOr<run::Options> ParseLaunch(std::vector<std::string> launch) {
  launch.emplace_back("ingot");
  auto options = run::ParseOptions(launch);
  if (options.ok() && (options->programs.size() != 1 || options->programs[0].command.size() != 1))
    return absl::InvalidArgumentError("bench takes only options; see --help");
  return options;
}

int Check(std::vector<std::string> launch, bool json) {
  const auto options = ParseLaunch(std::move(launch));
  if (options.ok() && !IsLaunchedRank()) return CheckCluster(*options, json);
  Say(options.ok() ? "--check starts jobs of its own; run it without srun or mpiexec"
                   : options.status().message());
  return 2;
}

absl::StatusOr<std::vector<TransportResult>> MeasureEachTransport(std::vector<std::string> launch) {
  auto options = ParseLaunch(std::move(launch));
  const auto settings = options.ok() ? Settings::FromEnvironment() : options.status();
  if (!settings.ok()) return settings.status();
  run::Program& program = options->programs[0];
  if (program.ranks == 0 && program.hosts.empty()) program.ranks = 2;
  const auto placement = run::PlaceHere(*options);
  if (!placement.ok()) return placement.status();
  if (placement->host_of_rank.size() < 2)
    return absl::InvalidArgumentError("bench needs two ranks or more");

  // A login node may lack the devices of the hosts, so across hosts whatever is linked is tried.
  const bool includes_here = std::ranges::count(placement->hosts, platform::HostName()) != 0;
  std::vector<TransportResult> results;
  for (const Component& each : ProbeTransports(*settings)) {
    const bool possible = includes_here ? each.usable : each.linked;
    const bool reaches = placement->hosts.size() == 1 || each.name != "shm";
    if (settings->transports.Demands(each.name) ||
        (possible && reaches && settings->transports.Admits(each.name))) {
      results.push_back({each.name, MeasureTransport(*options, each.name)});
    }
  }
  if (results.empty()) return absl::NotFoundError("no transport is usable; see 'ingot probe'");
  return results;
}

// Removes "--memory KIND" or "--memory=KIND", and returns the kind.
std::string TakeMemoryKind(std::vector<std::string>& arguments) {
  const auto found = std::ranges::find_if(arguments, [](const std::string& each) {
    return each == "--memory" || each.starts_with("--memory=");
  });
  if (found == arguments.end()) return "host";
  const bool apart = *found == "--memory" && found + 1 != arguments.end();
  std::string kind = apart ? found[1] : found->substr(std::min(found->size(), sizeof "--memory"));
  arguments.erase(found, found + (apart ? 2 : 1));
  return kind;
}

int BenchDevices(std::vector<std::string> launch, bool json) {
  if constexpr (Accelerator::kLinked) {
    if (IsLaunchedRank()) return MeasureDevices(json);
    launch.insert(launch.end(), {"-n", "2", platform::ExecutablePath(), "bench", "--memory=cuda"});
    if (json) launch.emplace_back("--json");
    return run::RunCommand(launch);
  }
  Say("--memory cuda: CUDA is not linked into this build; build with --cuda");
  return 2;
}

}  // namespace

int BenchCommand(std::span<const std::string> arguments) {
  std::vector<std::string> rest(arguments.begin(), arguments.end());
  if (std::erase(rest, "--help") + std::erase(rest, "-h") != 0)
    return std::fputs(kUsage, stdout) < 0 ? 1 : 0;
  const bool json = std::erase(rest, "--json") != 0;
  if (std::erase(rest, kSurveyAsRank) != 0) return SurveyHost();
  if (std::erase(rest, kCheckAsRank) != 0) return CheckLinks();
  if (std::erase(rest, "--check") != 0) return Check(std::move(rest), json);
  const std::string memory = TakeMemoryKind(rest);
  if (memory == "cuda") return BenchDevices(std::move(rest), json);
  if (memory != "host") {
    Say("--memory: '" + memory + "' is not valid; valid values: host, cuda");
    return 2;
  }
  if (IsLaunchedRank()) {
    const bool as_rank = std::erase(rest, kAsRank) != 0;
    const char* chosen = std::getenv("INGOT_TRANSPORTS");
    const std::string name = chosen != nullptr && *chosen != '\0' ? chosen : "default";
    const auto pairs = MeasurePairs(name);
    if (!pairs) return 0;
    return as_rank ? std::fputs(FormatPairs(*pairs).c_str(), stdout) < 0
                   : Print({{name, *pairs}}, json);
  }
  const auto results = MeasureEachTransport(std::move(rest));
  if (results.ok()) return Print(*results, json);
  Say(results.status().message());
  return 2;
}

}  // namespace ingot::bench
