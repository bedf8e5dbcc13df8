// trace.json, in Chrome's trace format: a process for each rank, and an arrow for each message.
#include <algorithm>
#include <deque>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/diagnostics/profile/summary.h"

namespace ingot::profile {
namespace {

struct End {
  const Part* part = nullptr;
  const Part::Event* event = nullptr;

  int64_t time() const { return part->facts.began + event->start; }
};
using Arrow = std::pair<End, End>;

// Those of which both ends were recorded.
std::vector<Arrow> MatchMessages(const Summary& summary) {
  absl::flat_hash_map<std::tuple<int64_t, int64_t, int64_t>, End> sent;
  std::vector<Arrow> arrows;
  for (const int32_t kind : {Part::Event::kSend, Part::Event::kArrival}) {
    for (const Part& part : summary.parts) {
      for (const Part::Event& event : part.events) {
        if (event.site != kind) continue;
        if (kind == Part::Event::kSend) {
          sent[{part.facts.rank, event.peer, event.length}] = {&part, &event};
        } else if (const auto found = sent.find({event.peer, part.facts.rank, event.length});
                   found != sent.end()) {
          arrows.emplace_back(found->second, End{&part, &event});
        }
      }
    }
  }
  return arrows;
}

// What to add to each host's clock. The quickest messages between two hosts are taken to be as
// quick one way as the other. If all went one way, a clock moves only so far that none arrives
// before it has left.
std::map<uint64_t, int64_t> AlignClocks(const Summary& summary, const std::vector<Arrow>& arrows) {
  std::map<uint64_t, std::map<uint64_t, std::optional<int64_t>>> quickest;
  for (const auto& [from, to] : arrows) {
    std::optional<int64_t>& least = quickest[from.part->facts.host_id][to.part->facts.host_id];
    least = std::min(least.value_or(INT64_MAX), to.time() - from.time());
    quickest[to.part->facts.host_id][from.part->facts.host_id];
  }
  std::map<uint64_t, int64_t> shifts;
  for (const Part& part : summary.parts) {
    if (!shifts.try_emplace(part.facts.host_id).second) continue;
    for (std::deque<uint64_t> next = {part.facts.host_id}; !next.empty(); next.pop_front()) {
      const uint64_t here = next.front();
      for (const auto& [there, out] : quickest[here]) {
        const std::optional<int64_t> back = quickest[there][here];
        const int64_t shift = out && back ? (*back - *out) / 2
                              : out       ? std::max<int64_t>(-*out, 0)
                                          : std::min<int64_t>(back.value_or(0), 0);
        if (shifts.try_emplace(there, shifts[here] + shift).second) next.push_back(there);
      }
    }
  }
  return shifts;
}

}  // namespace

std::string ToTrace(const Summary& summary) {
  const std::vector<Arrow> arrows = MatchMessages(summary);
  std::map<uint64_t, int64_t> shifts = AlignClocks(summary, arrows);
  int64_t origin = INT64_MAX;
  int64_t dropped = 0;
  for (const Part& part : summary.parts) {
    origin = std::min(origin, part.facts.began + shifts[part.facts.host_id]);
    dropped += part.facts.dropped_events;
  }
  const auto microseconds = [](int64_t time) {
    return absl::StrFormat("%d.%03d", time / 1000, time % 1000);
  };
  const auto place = [&](const End& end) {
    return absl::StrCat(
        "\"pid\":", end.part->facts.rank,
        ",\"tid\":", end.part->facts.rank + end.event->thread * summary.ranks, ",\"ts\":",
        microseconds(std::max<int64_t>(end.time() + shifts[end.part->facts.host_id] - origin, 0)));
  };
  std::string text =
      absl::StrCat("{\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_events\":", dropped,
                   "},\"traceEvents\":[");
  for (const Part& part : summary.parts) {
    const int64_t lost = part.facts.dropped_events;
    absl::StrAppend(
        &text, &part == summary.parts.data() ? "\n" : ",\n",
        "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":", part.facts.rank, ",\"args\":{\"name\":",
        JsonString(absl::StrCat("rank ", part.facts.rank, " on ", part.host,
                                lost != 0 ? absl::StrCat(" (", lost, " events dropped)") : "")),
        "}}");
    for (const Part::Event& event : part.events) {
      absl::StrAppend(&text, ",\n{\"ph\":\"X\",", place({&part, &event}));
      if (event.site < 0) {
        const bool sent = event.site == Part::Event::kSend;
        absl::StrAppend(&text, ",\"dur\":0,\"cat\":\"message\",\"name\":",
                        sent ? "\"send\",\"args\":{\"to\":" : "\"arrival\",\"args\":{\"from\":",
                        event.peer, sent ? absl::StrCat(",\"bytes\":", event.bytes) : "", "}}");
        continue;
      }
      const Part::Site& site = part.sites[event.site];
      absl::StrAppend(&text, ",\"dur\":", microseconds(event.length),
                      ",\"cat\":\"MPI\",\"name\":", JsonString(part.names[site.function]),
                      ",\"args\":{\"caller\":", JsonString(part.names[site.caller]),
                      ",\"bytes\":", event.bytes, "}}");
    }
  }
  for (size_t id = 1; const auto& [from, to] : arrows) {
    const std::string common =
        absl::StrCat("\"cat\":\"message\",\"name\":\"message\",\"id\":", id++, ",");
    absl::StrAppend(&text, ",\n{\"ph\":\"s\",", common, place(from),
                    "},\n{\"ph\":\"f\",\"bp\":\"e\",", common, place(to), "}");
  }
  return text + "\n]}\n";
}

}  // namespace ingot::profile
