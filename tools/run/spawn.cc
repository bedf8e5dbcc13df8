#include "tools/run/spawn.h"

#include <algorithm>

#include "core/bootstrap/requests.h"

namespace ingot::run {
namespace {

void ChooseHosts(Program& program, std::vector<HostLoad>& hosts) {
  for (int i = 0; i < program.ranks; ++i) {
    HostLoad& host = *std::ranges::min_element(
        hosts, {}, [](const HostLoad& each) { return each.ranks / each.slots; });
    ++host.ranks;
    const auto known = std::ranges::find(program.hosts, host.name, &Host::name);
    known != program.hosts.end() ? void(++known->slots) : program.hosts.push_back({host.name});
  }
}

}  // namespace

absl::StatusOr<Options> OptionsToSpawn(const std::string& bytes, const Options& first,
                                       std::vector<HostLoad> hosts) {
  const std::optional<SpawnRequest> request = SpawnRequest::Parse(bytes);
  if (!request)
    return absl::FailedPreconditionError("mpiexec is another version of Ingot than this program");
  // Its ranks would be bound to the processors that earlier ones have.
  Options options{.environment = first.environment,
                  .remote_shell = first.remote_shell,
                  .fanout = first.fanout,
                  .binding = {.none = true},
                  .input_rank = -1,
                  .abi = first.abi,
                  .tolerates_faults = first.tolerates_faults,
                  .parent_port = request->port,
                  .directory = request->directory};
  for (auto [command, words] : request->programs) {
    // The command itself is kept from the parser, which would take a ":" for the next program.
    words.insert(words.end(), {"--", "program"});
    auto parsed = ParseOptions(words);
    if (!parsed.ok()) return parsed.status();
    Program& program = options.programs.emplace_back(parsed->programs.front());
    program.command = std::move(command);
    if (program.hosts.empty() && !hosts.empty()) ChooseHosts(program, hosts);
  }
  return options;
}

}  // namespace ingot::run
