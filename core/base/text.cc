#include "core/base/text.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "platform/handles.h"

namespace ingot {
namespace {

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      diagonal =
          std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

absl::string_view Nearest(absl::string_view word,
                          const std::vector<absl::string_view>& candidates) {
  return std::ranges::min(candidates, {},
                          [&](absl::string_view each) { return EditDistance(word, each); });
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
