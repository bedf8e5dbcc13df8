#include "tools/bench/check.h"

#include <sys/utsname.h>

#include <cstdio>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/text.h"
#include "core/diagnostics/probe_report.h"
#include "core/runtime/components.h"
#include "tools/bench/check_report.h"
#include "tools/bench/job.h"
#include "tools/run/run.h"

namespace ingot::bench {
namespace {

// The setting that confines a transport to one of its devices, if it has one.
const char* RailSetting(absl::string_view transport) {
  return transport == "verbs"   ? "INGOT_VERBS_DEVICES"
         : transport == "udapl" ? "INGOT_UDAPL_ADAPTERS"
                                : nullptr;
}

// One rank on each, or two on a lone host.
run::Options On(run::Options options, const std::vector<std::string>& hosts, int ranks_each) {
  run::Program& program = options.programs[0];
  program.hosts.clear();
  for (const std::string& host : hosts) program.hosts.push_back({host, ranks_each});
  program.ranks = ranks_each * static_cast<int>(hosts.size());
  options.ranks_per_node = 0;
  // A link that drops everything would otherwise be waited for without end.
  if (options.timeout_s == 0) options.timeout_s = 60 + static_cast<int>(hosts.size());
  options.environment.insert(options.environment.begin(),
                             absl::StrCat("INGOT_WAIT_REPORT=", options.timeout_s / 2));
  return options;
}

RailCheck CheckRail(const run::Options& options, const std::string& name,
                    const std::vector<std::string>& all, const std::set<std::string>& having) {
  RailCheck rail{.name = name};
  std::vector<std::string> hosts;
  for (const std::string& host : all)
    (having.contains(host) ? hosts : rail.lacking).push_back(host);
  if (hosts.size() < std::min<size_t>(all.size(), 2)) return rail;
  run::Options job = On(options, hosts, all.size() == 1 ? 2 : 1);
  const std::pair<std::string, std::string> parts = absl::StrSplit(name, absl::MaxSplits('/', 1));
  job.environment.push_back("INGOT_TRANSPORTS=" + parts.first);
  if (!parts.second.empty())
    job.environment.push_back(absl::StrCat(RailSetting(parts.first), "=", parts.second));
  const size_t ranks = job.programs[0].ranks;
  rail.expected_pairs = ranks * (ranks - 1) / 2;
  Say(absl::StrCat("checking ", rail.expected_pairs, " links on ", name));
  rail.pairs = ParsePairs(RunBenchJob(job, kCheckAsRank).output);
  // As the user has named them.
  for (PairResult& pair : rail.pairs)
    pair.hosts = {hosts[pair.ranks[0] % hosts.size()], hosts[pair.ranks[1] % hosts.size()]};
  return rail;
}

}  // namespace

// Prints a line for each rail: the rank, the rail's name and its facts, with tabs between.
int SurveyHost() {
  const Settings settings = Settings::FromEnvironment().value_or(Settings());
  const auto print = [](const std::string& rail, const std::string& facts) {
    std::printf("%s\t%s\t%s\n", std::getenv("PMI_RANK"), rail.c_str(), facts.c_str());
  };
  struct utsname system {};
  uname(&system);
  print("", absl::StrCat(system.sysname, " ", system.release, " ", system.machine));
  for (const Component& each : ProbeTransports(settings)) {
    if (!each.usable || !settings.transports.Admits(each.name)) continue;
    const bool has_rails = RailSetting(each.name) != nullptr;
    if (!has_rails) print(each.name, "");
    for (const Device& device : each.devices) {
      std::string facts;
      for (const auto& [name, value] : device.facts) {
        if (name != "address" && name != "lid")
          absl::StrAppend(&facts, facts.empty() ? "" : ", ", name, " ", value);
      }
      const std::string rail = each.name + "/" + device.name;
      if (device.problem.empty())
        print(has_rails ? rail : "", facts.empty() ? "" : absl::StrCat(rail, ": ", facts));
      // Of a transport with no rails, the first device is the one in use.
      if (!has_rails) break;
    }
  }
  return 0;
}

int CheckCluster(const run::Options& options, bool json) {
  const auto placement = run::PlaceHere(options);
  if (!placement.ok()) return Say(placement.status().message()), 2;
  const std::vector<std::string>& hosts = placement->hosts;
  const BenchJob survey = RunBenchJob(On(options, hosts, 1), kSurveyAsRank);
  if (!survey.succeeded) return 1;

  CheckReport report{.build = DescribeBuild()};
  std::map<std::string, std::set<std::string>> hosts_on;
  for (const absl::string_view line : absl::StrSplit(survey.output, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    size_t rank = 0;
    if (fields.size() != 3 || !absl::SimpleAtoi(fields[0], &rank) || rank >= hosts.size()) continue;
    if (!fields[1].empty()) hosts_on[fields[1]].insert(hosts[rank]);
    if (!fields[2].empty()) report.hosts_with[fields[2]].insert(hosts[rank]);
  }
  if (hosts.size() > 1) hosts_on.erase("shm");
  if (hosts_on.empty()) return Say("no transport joins those hosts; see 'ingot probe'"), 1;
  for (const auto& [rail, having] : hosts_on)
    report.rails.push_back(CheckRail(options, rail, hosts, having));
  std::fputs((json ? report.Json() : report.Text()).c_str(), stdout);
  return report.Findings().empty() ? 0 : 1;
}

}  // namespace ingot::bench
