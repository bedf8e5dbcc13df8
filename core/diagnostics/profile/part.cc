#include "core/diagnostics/profile/part.h"

#include <algorithm>

#include "core/base/bytes.h"
#include "core/base/job.h"

namespace ingot::profile {
namespace {

template <class T>
std::string AllBytes(const std::vector<T>& values) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace

int32_t Part::Name(absl::string_view name) {
  const auto place = std::ranges::find(names, name) - names.begin();
  if (place == std::ssize(names)) names.emplace_back(name);
  return static_cast<int32_t>(place);
}

std::string Part::Serialize() const {
  return JoinFields({std::string(AsBytes(kProtocolVersion)), std::string(AsBytes(facts)), host,
                     program, AllBytes(processors), JoinFields(names), AllBytes(sites),
                     AllBytes(comms), AllBytes(waits), AllBytes(traffic), AllBytes(events)});
}

std::optional<Part> Part::Parse(absl::string_view bytes) {
  const std::vector<std::string> fields = SplitFields(bytes).value_or(std::vector<std::string>());
  if (fields.size() != 11 || fields[0] != AsBytes(kProtocolVersion) ||
      fields[1].size() != sizeof(Facts))
    return std::nullopt;
  Part part{Load<Facts>(fields[1].data()),
            fields[2],
            fields[3],
            TakeAll<int32_t>(fields[4]),
            SplitFields(fields[5]).value_or(std::vector<std::string>()),
            TakeAll<Site>(fields[6]),
            TakeAll<Comm>(fields[7]),
            TakeAll<Wait>(fields[8]),
            TakeAll<Traffic>(fields[9]),
            TakeAll<Event>(fields[10])};
  const auto named = [&](int64_t name) { return name >= 0 && name < std::ssize(part.names); };
  const auto ranked = [&](int64_t rank) { return rank >= 0 && rank < part.facts.ranks; };
  const auto sites = std::ssize(part.sites);
  using std::ranges::all_of;
  const bool whole =
      ranked(part.facts.rank) &&
      all_of(part.sites,
             [&](const Site& each) { return named(each.function) && named(each.caller); }) &&
      all_of(part.comms, named, &Comm::name) &&
      all_of(part.waits,
             [&](const Wait& each) {
               return each.site >= 0 && each.site < sites && ranked(each.peer);
             }) &&
      all_of(part.traffic,
             [&](const Traffic& each) { return named(each.transport) && ranked(each.peer); }) &&
      all_of(part.events,
             [&](const Event& each) { return each.site < sites && ranked(each.peer); });
  return whole ? std::optional(std::move(part)) : std::nullopt;
}

}  // namespace ingot::profile
