#include "tools/run/binding.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ingot::run {
namespace {

using platform::Level;
using platform::Processors;
using platform::Topology;

// The objects of a level that have some of those processors.
std::vector<Processors> Touching(const Topology& topology, Level level, const Processors& some) {
  std::vector<Processors> objects;
  std::ranges::copy_if(
      topology.At(level), std::back_inserter(objects),
      [&](const Processors& each) { return std::ranges::find_first_of(each, some) != each.end(); });
  return objects;
}

// Past the last object it goes round to the first.
Processors Union(const std::vector<Processors>& objects, size_t first, size_t count) {
  Processors all;
  for (size_t i = 0; i < std::min(count, objects.size()); ++i) {
    const Processors& each = objects[(first + i) % objects.size()];
    all.insert(all.end(), each.begin(), each.end());
  }
  std::ranges::sort(all);
  return all;
}

std::string Ranges(const std::vector<int>& numbers) {
  std::string text;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    absl::StrAppend(&text, first == 0 ? "" : ",", numbers[first],
                    last == first ? "" : absl::StrCat("-", numbers[last]));
  }
  return text;
}

}  // namespace

std::optional<Level> LevelNamed(absl::string_view name) {
  using enum Level;
  constexpr std::pair<absl::string_view, Level> kNames[] = {
      {"hwthread", kHwthread}, {"core", kCore},   {"l1cache", kL1},     {"l2cache", kL2},
      {"l3cache", kL3},        {"numa", kNuma},   {"socket", kPackage}, {"package", kPackage},
      {"board", kMachine},     {"node", kMachine}};
  const auto* found = std::ranges::find(kNames, name, [](const auto& each) { return each.first; });
  return found == std::end(kNames) ? std::nullopt : std::optional(found->second);
}

Processors ProcessorsFor(const Binding& binding, const Topology& topology, size_t index,
                         size_t ranks) {
  if (binding.none || topology.At(Level::kCore).empty()) return {};
  const bool binds = binding.bind != Binding::kUnset;
  const Level unit = binding.hwthreads || std::min(binding.map, binding.bind) == Level::kHwthread
                         ? Level::kHwthread
                         : Level::kCore;
  Level map = binding.map != Binding::kUnset ? binding.map : binds ? binding.bind : Level::kMachine;
  if (map <= Level::kCore && binding.per_object == 0 && (binding.each != 0 || !binds))
    map = Level::kMachine;

  const std::vector<Processors>& objects = topology.At(map);
  const size_t run = binding.per_object != 0 ? binding.per_object
                     : binding.fill          ? (ranks + objects.size() - 1) / objects.size()
                                             : 1;
  const auto object_of = [&](size_t rank) { return rank / run % objects.size(); };
  const Processors& object = objects[object_of(index)];
  size_t seat = 0;
  size_t seats = 0;
  for (size_t rank = 0; rank < ranks; ++rank) {
    if (rank == index) seat = seats;
    if (object_of(rank) == object_of(index)) ++seats;
  }

  const std::vector<Processors> units = Touching(topology, unit, object);
  if (binding.each != 0) return Union(units, seat * binding.each, binding.each);
  if (binds) return Union(Touching(topology, binding.bind, object), seat, 1);
  // Each rank gets an equal share, so that its threads have cores too.
  if (seats <= units.size()) return Union(units, seat * units.size() / seats, units.size() / seats);
  return map == Level::kMachine ? Processors() : object;
}

absl::StatusOr<Processors> ProcessorsIn(absl::string_view slot, const Topology& topology) {
  const auto choose = [](absl::string_view list, const std::vector<Processors>& objects) {
    Processors chosen;
    for (const absl::string_view range : absl::StrSplit(list, ',')) {
      const std::pair<absl::string_view, absl::string_view> ends = absl::StrSplit(range, '-');
      size_t first = 0;
      size_t last = objects.size() - 1;
      if (range != "*" &&
          (!absl::SimpleAtoi(ends.first, &first) ||
           !absl::SimpleAtoi(ends.second.empty() ? ends.first : ends.second, &last) ||
           first > last || last >= objects.size()))
        return Processors();
      chosen = Union({chosen, Union(objects, first, last - first + 1)}, 0, 2);
    }
    return chosen;
  };
  const size_t colon = slot.find(':');
  const std::vector<Processors> cores =
      colon == absl::string_view::npos
          ? topology.At(Level::kCore)
          : Touching(topology, Level::kCore,
                     choose(slot.substr(0, colon), topology.At(Level::kPackage)));
  Processors chosen = choose(slot.substr(colon + 1), cores);
  if (!chosen.empty()) return chosen;
  return absl::InvalidArgumentError(absl::StrCat(
      "the rank file's slot=", slot, " is not among this host's ",
      topology.At(Level::kPackage).size(), " sockets and ", topology.At(Level::kCore).size(),
      " cores; write cores, as in 0-2, or a socket's, as in 1:0-2"));
}

std::string DescribeBinding(const Processors& processors, const Topology& topology) {
  if (processors.empty()) return "not bound";
  const auto places = [&](Level level) {
    std::vector<int> found;
    for (const Processors& each : Touching(topology, level, processors))
      found.push_back(topology.Holding(level, each).value_or(0));
    return Ranges(found);
  };
  return absl::StrCat("bound to socket ", places(Level::kPackage), ", core ", places(Level::kCore),
                      ", processor ", Ranges(processors));
}

}  // namespace ingot::run
