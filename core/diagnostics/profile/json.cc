// profile.json.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/diagnostics/profile/summary.h"

namespace ingot::profile {
namespace {

std::string JsonSeconds(auto nanoseconds) {
  return absl::StrFormat("%.9f", static_cast<double>(nanoseconds) / 1e9);
}

std::string Members(const Tally& tally) {
  return absl::StrCat("\"count\": ", tally.count, ", \"seconds\": ", JsonSeconds(tally.time),
                      ", \"bytes\": ", tally.bytes);
}

std::string List(const char* key, const std::vector<std::string>& items) {
  return absl::StrCat("\"", key, "\": [", items.empty() ? "" : "\n  ",
                      absl::StrJoin(items, ",\n  "), "]");
}

std::string Texts(const char* key, std::vector<std::string> texts) {
  for (std::string& text : texts) text = JsonString(text);
  return List(key, texts);
}

}  // namespace

std::string ToJson(const Summary& summary) {
  std::vector<std::string> ranks;
  std::vector<std::string> traffic;
  for (const Part& part : summary.parts) {
    const Part::Facts& facts = part.facts;
    std::vector<std::string> calls;
    for (const auto& [function, tally] : CallsOf(part))
      calls.push_back(absl::StrCat(JsonString(function), ": {", Members(tally), "}"));
    ranks.push_back(absl::StrCat(
        "{\"rank\": ", facts.rank, ", \"host\": ", JsonString(part.host), ", \"seconds\": ",
        JsonSeconds(facts.time), ", \"mpi_seconds\": ", JsonSeconds(facts.mpi_time),
        ", \"wait_seconds\": ", JsonSeconds(summary.waited[facts.rank]),
        ", \"caused_wait_seconds\": ", JsonSeconds(summary.caused[facts.rank]), ", \"finalized\": ",
        facts.complete != 0 ? "true" : "false", ", \"registrations\": ", facts.registrations,
        ", \"calls\": {", absl::StrJoin(calls, ", "), "}}"));
    for (const auto& [peer, transport, messages, bytes] : part.traffic) {
      traffic.push_back(absl::StrCat("{\"from\": ", facts.rank, ", \"to\": ", peer,
                                     ", \"transport\": ", JsonString(part.names[transport]),
                                     ", \"messages\": ", messages, ", \"bytes\": ", bytes, "}"));
    }
  }
  std::vector<std::string> comms;
  comms.reserve(summary.comms.size());
  for (const auto& [name, tally] : summary.comms)
    comms.push_back(absl::StrCat("{\"name\": ", JsonString(name), ", ", Members(tally), "}"));
  std::vector<std::string> sites;
  sites.reserve(summary.sites.size());
  for (const auto& [site, tally] : summary.sites) {
    sites.push_back(absl::StrCat("{\"function\": ", JsonString(site.function),
                                 ", \"caller\": ", JsonString(site.caller), ", \"address\": \"0x",
                                 absl::Hex(site.address), "\", ", Members(tally), "}"));
  }
  std::vector<std::string> sizes;
  for (size_t width = 0; width < summary.sizes.size(); ++width) {
    if (summary.sizes[width] != 0)
      sizes.push_back(absl::StrCat("{\"from\": ", (int64_t{1} << width) / 2,
                                   ", \"below\": ", int64_t{1} << width,
                                   ", \"count\": ", summary.sizes[width], "}"));
  }
  return "{" +
         absl::StrJoin({List("ranks", ranks), List("traffic", traffic),
                        Texts("findings", summary.findings), Texts("gaps", summary.gaps),
                        List("communicators", comms), List("sites", sites), List("sizes", sizes)},
                       ",\n") +
         "}\n";
}

}  // namespace ingot::profile
