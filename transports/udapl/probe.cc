// Tries each entry of dat.conf.
#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "transports/udapl/adapter.h"
#include "transports/udapl/provider.h"

namespace ingot::udapl {
namespace {

Problem OpenEntry(const Job& job, const Entry& entry, std::list<Adapter>& adapters) {
  if (!entry.problem.empty()) return entry.problem;
  if (entry.api != kApi)
    return {absl::StrCat("it is for ", entry.api, ", and this build for ", kApi),
            absl::StrCat("use an entry for ", kApi)};
  if (adapters.size() == kMaxRails)
    return {absl::StrCat(kMaxRails, " adapters are open already"),
            "choose with INGOT_UDAPL_ADAPTERS"};
  std::string name = entry.name;
  if (Problem problem = Introduce(entry, &name); !problem.empty()) return problem;
  std::list<Adapter> opened;
  Adapter& adapter = opened.emplace_back(Adapter{.name = entry.name, .reads = {entry.name}});
  if (const absl::Status status = adapter.Open(name, entry.thread_safe, job.size); !status.ok())
    return {std::string(status.message()),
            "check that it names an RDMA port that is up, with an IP address"};
  for (const Adapter& earlier : adapters) {
    if (earlier.address.ip.SameAs(adapter.address.ip))
      return {"it is the same adapter as " + earlier.name, "remove one of the two"};
  }
  adapters.splice(adapters.end(), opened);
  return {};
}

// An adapter that the setting names must exist and work.
Problem CheckNamedAdapters(const Selection& selection, const std::vector<Entry>& entries,
                           const Component& found) {
  std::vector<absl::string_view> listed;
  listed.reserve(entries.size());
  for (const Entry& entry : entries) listed.emplace_back(entry.name);
  for (const std::string& name :
       selection.inverted ? std::vector<std::string>() : selection.names) {
    if (std::ranges::any_of(found.devices, [&](const Device& each) {
          return each.name == name && each.problem.empty();
        }))
      continue;
    const auto broken = std::ranges::find(found.devices, name, &Device::name);
    if (broken != found.devices.end())
      return {name + " does not work: " + broken->problem.reason, broken->problem.fix};
    const absl::string_view near = Nearest(name, listed);
    return {"INGOT_UDAPL_ADAPTERS names " + name + ", which dat.conf does not list",
            listed.empty() ? "add it"
            : near.empty() ? "add it, or choose from " + absl::StrJoin(listed, ", ")
                           : absl::StrCat("did you mean ", near, "?")};
  }
  return {};
}

}  // namespace

Component Probe(const Job& job, std::list<Adapter>* adapters) {
  const char* chosen = std::getenv("DAT_OVERRIDE");
  const std::string path = chosen != nullptr && *chosen != '\0' ? chosen : kDefaultRegistry;
  const auto text = platform::ReadFile(path);
  const std::vector<Entry> entries = ParseDatConf(text.value_or(""));
  std::vector<Device> devices;
  for (const Entry& entry : entries) {
    if (!job.settings.udapl_adapters.Admits(entry.name)) continue;
    const std::string place = absl::StrCat(path, ":", entry.line);
    Device& device = devices.emplace_back(
        Device{entry.name, {{"entry", place}}, OpenEntry(job, entry, *adapters)});
    if (device.problem.empty()) {
      device.facts.emplace_back("address", adapters->back().address.ip.ToString());
    } else {
      device.problem.reason.insert(0, place + ": ");
    }
  }
  Component found = JudgeEntries(std::move(devices), path, kMainNetwork);
  if (!text.ok()) found.problem.reason = std::string(text.status().message());
  if (Problem named = CheckNamedAdapters(job.settings.udapl_adapters, entries, found);
      !named.empty()) {
    found.problem = std::move(named);
    found.usable = false;
    found.demanded = true;
  }
  if (!found.usable) adapters->clear();
  return found;
}

}  // namespace ingot::udapl
