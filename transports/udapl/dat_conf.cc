#include "transports/udapl/dat_conf.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ingot::udapl {
namespace {

constexpr size_t kFields = 8;
constexpr size_t kLongestName = 200;  // DAT allows 255, with any prefix.
constexpr const char* kForm =
    "write it as: NAME u2.0 nonthreadsafe default LIBRARY VERSION \"ADAPTER PORT\" \"\"";

// Returns false if a quote is left open.
bool SplitLine(absl::string_view line, std::vector<std::string>* fields) {
  bool quoted = false;
  bool within = false;
  for (size_t i = 0; i < line.size() && (quoted || line[i] != '#'); ++i) {
    const bool blank = !quoted && absl::ascii_isspace(line[i]);
    if (!blank && !within) fields->emplace_back();
    within = !blank;
    if (line[i] == '"') {
      quoted = !quoted;
    } else if (!blank) {
      if (quoted && line[i] == '\\' && i + 1 < line.size()) ++i;
      fields->back() += line[i];
    }
  }
  return !quoted;
}

Problem Interpret(const std::vector<std::string>& fields, Entry& entry) {
  if (fields.size() != kFields)
    return {absl::StrCat("it has ", fields.size(), " fields, not ", kFields), kForm};
  if (entry.name.empty() || entry.name.size() > kLongestName)
    return {absl::StrCat("its name must have 1 to ", kLongestName, " characters"), kForm};
  const std::string safety = absl::AsciiStrToLower(fields[2]);
  const std::string choice = absl::AsciiStrToLower(fields[3]);
  if (safety != "threadsafe" && safety != "nonthreadsafe")
    return {"'" + fields[2] + "' is neither threadsafe nor nonthreadsafe", kForm};
  if (choice == "nondefault") return {"it is marked nondefault", "mark it default"};
  if (choice != "default") return {"'" + fields[3] + "' is neither default nor nondefault", kForm};
  entry.api = absl::AsciiStrToLower(fields[1]);
  entry.thread_safe = safety == "threadsafe";
  entry.library = fields[4];
  entry.parameters =
      absl::StrJoin(absl::StrSplit(fields[6], absl::ByAnyChar(" \t"), absl::SkipEmpty()), " ");
  return {};
}

}  // namespace

std::vector<Entry> ParseDatConf(absl::string_view text) {
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");
  std::vector<Entry> entries;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    std::vector<std::string> fields;
    const bool closed = SplitLine(line, &fields);
    if (fields.empty()) continue;
    Entry& entry = entries.emplace_back(Entry{number, fields[0]});
    entry.problem = closed ? Interpret(fields, entry) : Problem{"a quote is not closed", kForm};
    if (std::ranges::any_of(
            line,
            [](char each) { return absl::ascii_iscntrl(each) && each != '\t' && each != '\r'; }) ||
        absl::StripAsciiWhitespace(line).find('\r') != absl::string_view::npos) {
      entry = {.line = number,
               .name = "?",
               .problem = {"it is not a line of plain text",
                           "save the file as UTF-8, with LF or CRLF line ends"}};
    }
  }
  return entries;
}

Component JudgeEntries(std::vector<Device> entries, const std::string& path, bool main_network) {
  const auto works = [](const Device& each) { return each.problem.empty(); };
  Component found{.name = "udapl",
                  .usable = std::ranges::any_of(entries, works),
                  .absent = !main_network || entries.empty(),
                  .devices = std::move(entries)};
  const auto broken = std::ranges::find_if_not(found.devices, works);
  if (found.devices.empty()) {
    found.problem = {path + " lists no adapter",
                     "add a line for each, or point DAT_OVERRIDE at another file"};
  } else if (broken != found.devices.end() && (main_network || !found.usable)) {
    found.problem = {absl::StrCat(found.usable ? "not every" : "no", " entry of ", path,
                                  " works; the first that does not is ", broken->name, ", at ",
                                  broken->problem.reason),
                     "'ingot probe' gives the reason and the fix for each"};
  }
  return found;
}

}  // namespace ingot::udapl
