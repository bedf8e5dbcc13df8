// report.html: one file that needs no network.
#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/diagnostics/profile/summary.h"

namespace ingot::profile {
namespace {

constexpr size_t kMostRanksShown = 64;
constexpr size_t kMostGroups = 128;
constexpr size_t kMostSitesShown = 500;

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<style>
body{font:14px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:1100px;margin:24px auto;padding:0 16px}
h1{font-size:24px;margin:0;overflow-wrap:anywhere}h2{font-size:17px;margin:26px 0 6px}p{margin:4px 0}.note{color:#566173}
#findings li{background:#fff3dc;border-left:4px solid #d9730d;padding:6px 10px;margin:6px 0;overflow-wrap:anywhere}
ul{list-style:none;padding:0}.pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(320px,1fr));gap:0 36px}
.bars{display:grid;grid-template-columns:fit-content(40%) 1fr auto;gap:4px 8px;align-items:center}
.bars>span{white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
.bar{display:flex;height:16px}.dense{font-size:9px;line-height:9px;gap:1px 8px}.dense .bar{height:8px}
.key i{display:inline-block;width:11px;height:11px;margin:0 4px 0 12px}.key i:first-child{margin-left:0}
.own{background:#a9bccf}.mpi{background:#2563a8}.wait{background:#d9730d}
svg{width:100%;max-width:520px}svg text{font-size:11px;fill:#566173}
.scroll{max-height:480px;overflow:auto}table{border-collapse:collapse;width:100%}
th,td{padding:3px 10px;text-align:left;border-bottom:1px solid #e2e6ec}td{overflow-wrap:anywhere}
th{position:sticky;top:0;background:#f1f4f8}th button{all:unset;cursor:pointer}th button:focus-visible{outline:2px solid #2563a8}
.n{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}
[aria-sort=descending] button:after{content:" \25be"}[aria-sort=ascending] button:after{content:" \25b4"}
</style>
)";

constexpr const char* kSorting = R"(<script>
for (const head of document.querySelectorAll("th")) head.onclick = () => {
  const was = head.getAttribute("aria-sort"), numeric = head.classList.contains("n");
  const down = was ? was === "ascending" : numeric;
  for (const other of head.parentNode.children) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", down ? "descending" : "ascending");
  const body = head.closest("table").tBodies[0], cell = row => row.cells[head.cellIndex];
  const order = (a, b) => numeric ? a.dataset.v - b.dataset.v
      : a.textContent.localeCompare(b.textContent, undefined, {numeric: true});
  body.append(...[...body.rows].sort((a, b) => (down ? -1 : 1) * order(cell(a), cell(b))));
};
</script>
)";

std::string Escaped(absl::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string RoughTime(double nanoseconds) {
  if (nanoseconds >= 1e11) return absl::StrFormat("%.0f s", nanoseconds / 1e9);
  if (nanoseconds >= 1e9) return absl::StrFormat("%.3g s", nanoseconds / 1e9);
  return nanoseconds >= 1e6 ? absl::StrFormat("%.4g ms", std::round(nanoseconds / 1e5) / 10)
                            : absl::StrFormat("%.4g µs", std::round(nanoseconds / 1e2) / 10);
}

std::string TextCell(absl::string_view text) { return "<td>" + Escaped(text); }
std::string NumberCell(auto value, const std::string& shown) {
  return absl::StrCat("<td class=n data-v=", static_cast<int64_t>(value), ">", shown);
}
std::string TimeCell(auto time) { return NumberCell(time, RoughTime(static_cast<double>(time))); }
std::string TallyCells(const Tally& tally) {
  return TimeCell(tally.time) + NumberCell(tally.count, absl::StrCat(tally.count)) +
         NumberCell(tally.bytes, RoughBytes(tally.bytes));
}

// The rows come with what they are first sorted by. A heading that starts with '#' is of numbers.
std::string Table(const char* id, const char* title,
                  std::initializer_list<absl::string_view> headings,
                  std::vector<std::pair<int64_t, std::string>> rows, size_t most = SIZE_MAX) {
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.first; });
  std::string html = absl::StrCat("<h2>", title, "</h2>");
  if (rows.size() > most)
    absl::StrAppend(&html, "<p class=note>The ", most,
                    " that took longest; profile.json has all.</p>");
  absl::StrAppend(&html, "<div class=scroll><table id=", id, "><thead><tr>");
  for (const absl::string_view each : headings)
    absl::StrAppend(&html, each[0] == '#' ? "<th class=n>" : "<th>", "<button>",
                    each.substr(each[0] == '#' ? 1 : 0), "</button>");
  html += "<tbody>\n";
  for (size_t i = 0; i < std::min(rows.size(), most); ++i)
    absl::StrAppend(&html, "<tr>", rows[i].second, "\n");
  return html + "</table></div>\n";
}

// A rank, or in a large job a node or a run of nodes. Its times are the means of its ranks'.
struct Group {
  std::string label;
  std::vector<const Part*> parts;
  double time = 0;
  double mpi_time = 0;
  double waited = 0;
  double caused = 0;  // A sum, though.
};

std::vector<Group> MakeGroups(const Summary& summary) {
  const bool by_rank = summary.parts.size() <= kMostRanksShown;
  std::vector<Group> units;
  std::map<std::string, size_t> places;
  for (const Part& part : summary.parts) {
    const std::string label = by_rank ? absl::StrCat("rank ", part.facts.rank) : part.host;
    if (places.try_emplace(label, units.size()).second) units.push_back({label});
    units[places[label]].parts.push_back(&part);
  }
  const size_t each = (units.size() + kMostGroups - 1) / kMostGroups;
  std::vector<Group> groups;
  for (size_t first = 0; first < units.size(); first += each) {
    const size_t last = std::min(first + each, units.size()) - 1;
    Group& group = groups.emplace_back(
        Group{units[first].label + (last == first ? "" : " – " + units[last].label)});
    for (size_t i = first; i <= last; ++i)
      group.parts.insert(group.parts.end(), units[i].parts.begin(), units[i].parts.end());
    const auto count = static_cast<double>(group.parts.size());
    for (const Part* part : group.parts) {
      group.time += static_cast<double>(part->facts.time) / count;
      group.mpi_time += static_cast<double>(part->facts.mpi_time) / count;
      group.waited += summary.waited[part->facts.rank] / count;
      group.caused += summary.caused[part->facts.rank];
    }
  }
  return groups;
}

std::string Segment(const char* kind, double share, const std::string& title) {
  return absl::StrFormat("<i class=%s style=\"width:%.2f%%\" title=\"%s\"></i>", kind, 100 * share,
                         title);
}

std::string BarRow(const std::string& label, const std::string& segments,
                   const std::string& figure) {
  return absl::StrCat("<span>", Escaped(label), "</span><div class=bar>", segments,
                      "</div><span class=n>", figure, "</span>\n");
}

std::string TimeBars(const std::vector<Group>& groups, const char* unit) {
  double longest = 1;
  for (const Group& group : groups) longest = std::max({longest, group.time, group.mpi_time});
  std::string html =
      absl::StrCat("<h2>Time per ", unit,
                   "</h2><p class=key><i class=own></i>outside MPI<i class=mpi></i>in MPI"
                   "<i class=wait></i>waiting for another rank</p><div id=time class=\"bars",
                   groups.size() > 32 ? " dense" : "", "\">\n");
  for (const Group& group : groups) {
    const auto segment = [&](const char* kind, double time) {
      return Segment(kind, time / longest, RoughTime(time));
    };
    const double waited = std::min(group.waited, group.mpi_time);
    html +=
        BarRow(group.label,
               segment("own", std::max(group.time - group.mpi_time, 0.0)) +
                   segment("mpi", group.mpi_time - waited) + segment("wait", waited),
               absl::StrFormat("%.0f%% in MPI", 100 * group.mpi_time / std::max(group.time, 1.0)));
  }
  return html + "</div>\n";
}

std::string HeatMap(const Summary& summary, const std::vector<Group>& groups) {
  std::vector<int> group_of(summary.ranks, -1);
  for (int i = 0; i < std::ssize(groups); ++i) {
    for (const Part* part : groups[i].parts) group_of[part->facts.rank] = i;
  }
  std::map<std::pair<int, int>, std::pair<int64_t, std::set<std::string>>> cells;
  int64_t most = 1;
  for (const Part& part : summary.parts) {
    for (const Part::Traffic& traffic : part.traffic) {
      if (group_of[traffic.peer] < 0) continue;
      auto& [bytes, transports] = cells[{group_of[part.facts.rank], group_of[traffic.peer]}];
      most = std::max(most, bytes += traffic.bytes);
      transports.insert(part.names[traffic.transport]);
    }
  }
  const double side = 360.0 / static_cast<double>(groups.size());
  std::string html =
      absl::StrCat("<h2>Traffic</h2><p class=note>Rows send and columns receive. The darkest is ",
                   RoughBytes(most),
                   "; orange went over TCP.</p><svg id=traffic viewBox=\"-70 -18 440 382\" "
                   "role=img aria-label=\"Traffic matrix\">"
                   "<rect width=360 height=360 fill=\"#f4f6f9\" />\n");
  for (size_t i = 0; i < groups.size(); i += (groups.size() + 3) / 4) {
    const double middle = (static_cast<double>(i) + 0.5) * side;
    const std::string label =
        Escaped(groups[i].label.substr(0, groups[i].label.find(" – ")).substr(0, 10));
    absl::StrAppendFormat(&html,
                          "<text x=-4 y=%.1f text-anchor=end>%s</text><text x=%.1f y=-5 "
                          "text-anchor=middle>%s</text>\n",
                          middle + 4, label, middle, label);
  }
  for (const auto& [place, cell] : cells) {
    const auto& [bytes, transports] = cell;
    absl::StrAppendFormat(
        &html,
        "<rect class=cell x=%.2f y=%.2f width=%.2f height=%.2f fill=\"%s\" opacity=%.2f><title>%s "
        "to %s: %s over %s</title></rect>\n",
        place.second * side, place.first * side, side, side,
        transports.contains("tcp") ? "#c25e00" : "#17467d",
        0.12 + 0.88 * std::sqrt(static_cast<double>(bytes) / static_cast<double>(most)),
        Escaped(groups[place.first].label), Escaped(groups[place.second].label), RoughBytes(bytes),
        Escaped(absl::StrJoin(transports, " and ")));
  }
  return html + "</svg>\n";
}

std::string SizeBars(const Summary& summary) {
  const auto most = static_cast<double>(*std::ranges::max_element(summary.sizes));
  std::string html =
      "<h2>Sizes</h2><p class=note>Calls that send, by their size.</p><div id=sizes class=bars>\n";
  for (size_t width = 0; width < summary.sizes.size(); ++width) {
    const int64_t count = summary.sizes[width];
    const int64_t below = int64_t{1} << width;
    if (count == 0) continue;
    html += BarRow(width < 2 ? RoughBytes(below / 2)
                             : RoughBytes(below / 2) + " to under " + RoughBytes(below),
                   Segment("mpi", static_cast<double>(count) / most, ""), absl::StrCat(count));
  }
  return html + "</div>\n";
}

std::string Tables(const Summary& summary, const std::vector<Group>& groups, bool by_rank) {
  std::vector<std::pair<int64_t, std::string>> functions;
  auto sites = functions;
  auto comms = functions;
  auto units = functions;
  for (const auto& [name, tally] : summary.functions)
    functions.emplace_back(tally.time, TextCell(name) + TallyCells(tally));
  for (const auto& [name, tally] : summary.comms)
    comms.emplace_back(tally.time, TextCell(name) + TallyCells(tally));
  for (const auto& [site, tally] : summary.sites) {
    sites.emplace_back(tally.time, TextCell(site.function) + TextCell(site.caller) +
                                       TextCell(absl::StrCat("0x", absl::Hex(site.address))) +
                                       TallyCells(tally));
  }
  for (const Group& group : groups) {
    units.emplace_back(
        0, TextCell(group.label) +
               TextCell(by_rank ? group.parts[0]->host : absl::StrCat(group.parts.size())) +
               TimeCell(group.time) + TimeCell(group.mpi_time) + TimeCell(group.waited) +
               TimeCell(group.caused));
  }
  return Table("functions", "Functions", {"Function", "#Time", "#Calls", "#Bytes"}, functions) +
         Table("sites", "Call sites",
               {"Function", "Called from", "Address", "#Time", "#Calls", "#Bytes"}, sites,
               kMostSitesShown) +
         Table("communicators", "Communicators", {"Name", "#Time", "#Calls", "#Bytes"}, comms) +
         Table("ranks", by_rank ? "Ranks" : "Nodes",
               {by_rank ? "Rank" : "Node", by_rank ? "Host" : "Ranks", "#Run", "#In MPI",
                "#Waiting", "#Made others wait"},
               units);
}

}  // namespace

std::string ToReport(const Summary& summary) {
  const std::vector<Group> groups = MakeGroups(summary);
  const bool by_rank = summary.parts.size() <= kMostRanksShown;
  std::set<std::string> hosts;
  double longest = 0;
  double time = 1;
  double mpi_time = 0;
  for (const Part& part : summary.parts) {
    hosts.insert(part.host);
    longest = std::max(longest, static_cast<double>(part.facts.time));
    time += static_cast<double>(part.facts.time);
    mpi_time += static_cast<double>(part.facts.mpi_time);
  }
  const std::string title = "Profile of " + Escaped(summary.parts.front().program);
  std::string html = absl::StrFormat(
      "%s<title>%s</title></head><body><h1>%s</h1><p class=note>%d rank%s on %d host%s ran for %s, "
      "%.0f%% of it in MPI.</p>\n<ul id=findings>",
      kHead, title, title, summary.ranks, summary.ranks == 1 ? "" : "s", hosts.size(),
      hosts.size() == 1 ? "" : "s", RoughTime(longest), 100 * mpi_time / time);
  for (const std::string& finding : summary.findings) html += "<li>" + Escaped(finding) + "</li>";
  html += summary.findings.empty() ? "</ul><p>Nothing stands out.</p>" : "</ul>";
  for (const std::string& gap : summary.gaps)
    html += "<p class=note>Note: " + Escaped(gap) + ".</p>";
  return absl::StrCat(html, TimeBars(groups, by_rank ? "rank" : "node"), "<div class=pair><div>",
                      HeatMap(summary, groups), "</div><div>", SizeBars(summary), "</div></div>",
                      Tables(summary, groups, by_rank), kSorting, "</body></html>\n");
}

}  // namespace ingot::profile
