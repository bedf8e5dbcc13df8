#include "core/diagnostics/probe_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/build_info.h"
#include "core/base/text.h"

namespace ingot {
namespace {

const char* YesNo(bool holds) { return holds ? "yes" : "no"; }
const char* TrueFalse(bool holds) { return holds ? "true" : "false"; }

std::string JsonList(absl::string_view commas) {
  const auto quote = [](std::string* out, absl::string_view each) { *out += JsonString(each); };
  return "[" + absl::StrJoin(absl::StrSplit(commas, ',', absl::SkipEmpty()), ", ", quote) + "]";
}

std::string ProblemJson(const Problem& problem) {
  return absl::StrCat("\"reason\": ", JsonString(problem.reason),
                      ", \"fix\": ", JsonString(problem.fix));
}

void AppendDeviceJson(std::string* out, const Device& device) {
  absl::StrAppend(out, "{\"name\": ", JsonString(device.name),
                  ", \"usable\": ", TrueFalse(device.problem.empty()), ", ",
                  ProblemJson(device.problem));
  for (const auto& [key, value] : device.facts) {
    absl::StrAppend(out, ", ", JsonString(absl::StrReplaceAll(key, {{" ", "_"}})), ": ",
                    JsonString(value));
  }
  *out += "}";
}

}  // namespace

std::string DescribeBuild() {
  const absl::string_view providers = kBuildInfo.verbs_providers;
  return absl::StrCat(
      "Ingot ", kBuildInfo.version, " (--transports=", kBuildInfo.transports,
      " --threads=", kBuildInfo.threads, providers.empty() ? "" : " --verbs_providers=", providers,
      absl::string_view(kBuildInfo.libfabric) == "shared" ? " --libfabric=shared" : "",
      kBuildInfo.cuda ? " --cuda" : "", kBuildInfo.checkpoint ? "" : " --checkpoint=false",
      kBuildInfo.fortran ? "" : " --fortran=false", kBuildInfo.pmix ? "" : " --pmix=false",
      kBuildInfo.profiler ? "" : " --profiler=false",
      absl::string_view(kBuildInfo.platform_layer) == "posix" ? " --platform_layer=posix" : "",
      ")");
}

std::vector<std::string> ProbeHeadings() { return {"COMPONENT", "LINKED", "USABLE", "DETAILS"}; }

std::vector<std::vector<std::string>> ProbeRows(const std::vector<Component>& components) {
  std::vector<std::vector<std::string>> rows;
  for (const Component& component : components) {
    std::vector<std::string> details;
    bool explained = component.problem.empty();
    for (const Device& device : component.devices) {
      const bool works = device.problem.empty();
      details.push_back(
          absl::StrCat(device.name, works && device.facts.empty() ? "" : ": ",
                       works ? absl::StrJoin(device.facts, ", ", absl::PairFormatter(" "))
                             : device.problem.reason));
      if (!works) details.push_back("fix: " + device.problem.fix);
      explained |= device.problem.reason == component.problem.reason;
    }
    if (!explained)
      details.insert(details.end(), {component.problem.reason, "fix: " + component.problem.fix});
    rows.push_back({component.name, YesNo(component.linked), YesNo(component.usable), ""});
    for (size_t i = 0; i < details.size(); ++i) {
      if (i > 0) rows.emplace_back(4);
      rows.back().back() = details[i];
    }
  }
  return rows;
}

std::string ProbeTable(const std::string& host, const std::vector<Component>& components) {
  auto rows = ProbeRows(components);
  rows.insert(rows.begin(), ProbeHeadings());
  return absl::StrCat(DescribeBuild(), " on ", host, "\n\n", FormatTable(rows));
}

std::string BuildJson() {
  return absl::StrCat("{\"version\": ", JsonString(kBuildInfo.version),
                      ", \"transports\": ", JsonList(kBuildInfo.transports),
                      ", \"threads\": ", JsonString(kBuildInfo.threads),
                      ", \"verbs_providers\": ", JsonList(kBuildInfo.verbs_providers),
                      ", \"cuda\": ", TrueFalse(kBuildInfo.cuda),
                      ", \"checkpoint\": ", TrueFalse(kBuildInfo.checkpoint),
                      ", \"fortran\": ", TrueFalse(kBuildInfo.fortran),
                      ", \"pmix\": ", TrueFalse(kBuildInfo.pmix),
                      ", \"profiler\": ", TrueFalse(kBuildInfo.profiler),
                      ", \"platform_layer\": ", JsonString(kBuildInfo.platform_layer), "}");
}

std::string ComponentsJson(const std::vector<Component>& components) {
  const auto append = [](std::string* out, const Component& each) {
    absl::StrAppend(out, "\n  {\"name\": ", JsonString(each.name),
                    ", \"linked\": ", TrueFalse(each.linked),
                    ", \"usable\": ", TrueFalse(each.usable), ", ", ProblemJson(each.problem),
                    ", \"devices\": [", absl::StrJoin(each.devices, ", ", AppendDeviceJson), "]}");
  };
  return "[" + absl::StrJoin(components, ",", append) + "]";
}

}  // namespace ingot
