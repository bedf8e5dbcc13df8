#include "core/base/text.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "platform/handles.h"

namespace ingot {
namespace {

// Without what people vary freely, or what all the candidates share.
std::string Essence(absl::string_view word) {
  std::string lower = absl::AsciiStrToLower(word);
  if (lower.starts_with("ingot_")) lower.erase(0, 6);
  std::erase(lower, '-');
  return lower;
}

// Swapping two neighbours counts as one edit.
size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

absl::string_view Nearest(absl::string_view word,
                          const std::vector<absl::string_view>& candidates) {
  const std::string given = Essence(word);
  absl::string_view best;
  size_t least = SIZE_MAX;
  for (const absl::string_view candidate : candidates) {
    const std::string meant = Essence(candidate);
    const size_t edits = EditDistance(given, meant);
    // A long word bears more slips than a short one. It may also have been cut short.
    const bool near =
        edits <= std::min<size_t>((std::max(given.size(), meant.size()) + 1) / 4, 3) ||
        (given.size() >= 4 && meant.starts_with(given));
    if (!near || edits >= least) continue;
    best = candidate;
    least = edits;
  }
  return best;
}

std::string DidYouMean(absl::string_view word, const std::vector<absl::string_view>& candidates,
                       absl::string_view otherwise, absl::string_view before,
                       absl::string_view after) {
  const absl::string_view near = Nearest(word, candidates);
  return near.empty() ? std::string(otherwise)
                      : absl::StrCat("; did you mean ", before, near, after, "?");
}

std::string FormatBytes(uint64_t bytes) {
  for (const char* unit : {" B", " KiB", " MiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) return absl::StrCat(bytes, unit);
    bytes /= 1024;
  }
  return absl::StrCat(bytes, " GiB");
}

std::string JsonString(absl::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (absl::ascii_iscntrl(letter)) {
      absl::StrAppend(&quoted, "\\u", absl::Hex(letter, absl::kZeroPad4));
      continue;
    }
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string FormatTable(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] + 2 - row[i].size(), ' ');
    }
    absl::StrAppend(&table, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return table;
}

void Say(absl::string_view message) {
  platform::WriteAll(STDERR_FILENO, absl::StrCat("ingot: ", message, "\n")).IgnoreError();
}

}  // namespace ingot
