#include "tools/run/option_files.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ingot::run {
namespace {

absl::Status Bad(absl::string_view name, int line, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(name, ":", line, ": ", problem));
}

// False if a quote is left open.
bool AppendWords(absl::string_view line, std::vector<std::string>& words) {
  char quote = 0;
  bool in_word = false;
  for (const char c : line) {
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (!in_word && c == '#') break;
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return quote == 0;
}

}  // namespace

absl::Status ReadRankFile(absl::string_view name, absl::string_view text,
                          std::vector<PinnedRank>& ranks) {
  const auto lines = LinesOf(name, text);
  if (!lines.ok()) return lines.status();
  if (lines->empty())
    return Bad(name, 1, "there is no rank; write lines such as 'rank 0=node1 slot=0-3'");
  for (const auto& [number, line] : *lines) {
    const std::vector<std::string> words =
        absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t="), absl::SkipEmpty());
    size_t rank = 0;
    std::vector<Host> named;
    if (words.size() != 5 || !absl::EqualsIgnoreCase(words[0], "rank") ||
        !absl::SimpleAtoi(words[1], &rank) || rank >= kMostRanks ||
        !absl::StartsWithIgnoreCase(words[3], "slot") ||
        !AddHostList(absl::StripPrefix(words[2], "+"), named).ok() || named.size() != 1)
      return Bad(name, number, "write a line such as 'rank 0=node1 slot=0-3'");
    ranks.resize(std::max(ranks.size(), rank + 1));
    if (!ranks[rank].host.empty())
      return Bad(name, number, absl::StrCat("rank ", rank, " has a line already; keep one"));
    ranks[rank] = {words[2], words[4]};
  }
  return absl::OkStatus();
}

absl::Status ReadConfigFile(absl::string_view name, absl::string_view text,
                            std::vector<std::string>& words) {
  const auto lines = LinesOf(name, text);
  if (!lines.ok()) return lines.status();
  if (lines->empty()) return Bad(name, 1, "there is no program; write lines such as '-n 4 ./app'");
  bool continued = true;
  for (const auto& [number, whole] : *lines) {
    absl::string_view line = whole;
    if (!continued && (words.empty() || words.back() != ":")) words.emplace_back(":");
    continued = absl::ConsumeSuffix(&line, "\\");
    if (!AppendWords(line, words))
      return Bad(name, number, "a quote is left open; close it on this line");
  }
  return absl::OkStatus();
}

}  // namespace ingot::run
