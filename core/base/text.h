// Small helpers for messages to people.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ingot {

// The candidate that `word` could be a slip for, or an empty one if none is near.
absl::string_view Nearest(absl::string_view word, const std::vector<absl::string_view>& candidates);

// "; did you mean X?", with X between `before` and `after`; `otherwise` if none is near.
std::string DidYouMean(absl::string_view word, const std::vector<absl::string_view>& candidates,
                       absl::string_view otherwise = "", absl::string_view before = "",
                       absl::string_view after = "");

// "64 KiB", or "100 B" where no unit divides evenly.
std::string FormatBytes(uint64_t bytes);

// With its quotes.
std::string JsonString(absl::string_view text);

// Columns padded to equal width. The last cell of a row may be of any length.
std::string FormatTable(const std::vector<std::vector<std::string>>& rows);

// Prints "ingot: MESSAGE" on stderr, in one write.
void Say(absl::string_view message);

}  // namespace ingot
