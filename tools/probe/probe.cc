#include "tools/probe/probe.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/text.h"
#include "core/bootstrap/launch_environment.h"
#include "core/diagnostics/probe_report.h"
#include "core/runtime/components.h"
#include "platform/host.h"
#include "tools/probe/cluster.h"
#include "tools/probe/suggest.h"
#include "tools/run/process.h"
#include "tools/run/run.h"

namespace ingot::probe {
namespace {

constexpr const char* kUsage =
    R"(usage: ingot probe [--json] [--require NAME,...] [--host LIST | --hostfile FILE] [--rsh COMMAND]
       ingot probe --suggest [--json] [--host LIST | --hostfile FILE] [--rsh COMMAND]
       ingot probe --settings
Shows each transport and accelerator: whether it is linked and usable, and if not, why.

  --json            print JSON
  --require NAMES   exit with status 1 unless these are usable
  --host, --hostfile, --rsh
                    probe those hosts, as mpiexec reaches them; like nodes are folded together.
                    Under 'srun --mpi=pmi2' it probes the nodes of the step
  --suggest         print the Bazel flags that fit the hardware, and what this build lacks
  --settings        list the INGOT_* settings

Example: ingot probe --hostfile nodes --require verbs
)";

int Print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  return run::FlushOutput();
}

int Refuse(absl::string_view message) {
  Say(message);
  return 2;
}

int PrintSettings(bool json) {
  std::vector<std::string> entries;
  for (const SettingInfo& each : DescribeSettings()) {
    entries.push_back(json ? absl::StrCat("{\"name\": ", JsonString(each.name),
                                          ", \"type\": ", JsonString(each.type),
                                          ", \"default\": ", JsonString(each.default_value),
                                          ", \"help\": ", JsonString(each.help), "}")
                           : absl::StrCat(each.name, " (", each.type, "; default: ",
                                          *each.default_value != '\0' ? each.default_value : "all",
                                          ")\n    ", each.help, "\n"));
  }
  return Print(json ? "{\"settings\": [\n" + absl::StrJoin(entries, ",\n") + "]}\n"
                    : absl::StrJoin(entries, ""));
}

int ProbeHere(bool json, const std::vector<std::string>& required) {
  const auto settings = Settings::FromEnvironment();
  if (!settings.ok()) return Refuse(settings.status().message());
  const std::vector<Component> components = ProbeNode(*settings);
  const int printed =
      Print(json ? absl::StrCat("{\"build\": ", BuildJson(),
                                ", \"components\": ", ComponentsJson(components), "}\n")
                 : ProbeTable(platform::HostName(), components));
  const std::vector<std::string> unmet = Unmet(components, required);
  for (const std::string& line : unmet) Say(line);
  return unmet.empty() ? printed : 1;
}

int ProbeHosts(std::vector<std::string> launch, bool json, bool suggest,
               const std::vector<std::string>& required) {
  launch.insert(launch.end(), {"-ppn", "1", platform::ExecutablePath(), "probe", "--require",
                               absl::StrJoin(required, ",")});
  if (json) launch.emplace_back("--json");
  if (suggest) launch.emplace_back("--suggest");
  return run::RunCommand(launch);
}

}  // namespace

int ProbeCommand(std::span<const std::string> arguments) {
  const std::vector<absl::string_view> flags = {"--json",     "--settings", "--help",
                                                "-h",         "--require",  "--host",
                                                "--hostfile", "--rsh",      "--suggest"};
  bool json = false;
  bool settings = false;
  bool suggest = false;
  std::vector<std::string> required;
  std::vector<std::string> launch;
  for (size_t i = 0; i < arguments.size(); ++i) {
    auto [flag, value] =
        std::pair<std::string, std::string>(absl::StrSplit(arguments[i], absl::MaxSplits('=', 1)));
    if (std::ranges::count(flags, flag) == 0)
      return Refuse(
          absl::StrCat(flag, " is not an option", DidYouMean(flag, flags, "; see --help")));
    const bool takes_value = flag == "--require" || flag == "--rsh" || flag.starts_with("--host");
    if (!takes_value && flag != arguments[i]) return Refuse(flag + " takes no value");
    if (flag == "--help" || flag == "-h") return Print(kUsage);
    json |= flag == "--json";
    settings |= flag == "--settings";
    suggest |= flag == "--suggest";
    if (!takes_value) continue;
    if (flag == arguments[i] && ++i == arguments.size()) return Refuse(flag + " needs a value");
    if (value.empty() && arguments[i] != flag + "=") value = arguments[i];
    if (flag != "--require") launch.insert(launch.end(), {flag, value});
    for (const auto name : absl::StrSplit(flag == "--require" ? value : "", ',', absl::SkipEmpty()))
      required.emplace_back(name);
  }
  std::vector<absl::string_view> names = TransportNames();
  names.insert(names.end(), {"cuda", "pmix"});
  for (const std::string& name : required) {
    if (std::ranges::count(names, name) == 0)
      return Refuse(absl::StrCat(
          "--require: '", name, "' is not a component",
          DidYouMean(name, names, "; choose from " + absl::StrJoin(names, ", "), "'", "'")));
  }
  if (settings) return PrintSettings(json);
  if (!launch.empty()) return ProbeHosts(std::move(launch), json, suggest, required);
  if (IsLaunchedRank()) return ProbeAsRank(json, suggest, required);
  if (!suggest) return ProbeHere(json, required);
  Suggest(FindHardware(), json);
  return 0;
}

}  // namespace ingot::probe
