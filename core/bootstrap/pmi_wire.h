// The text of PMI-1.1, for both the client in each rank and the server in the launcher.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/base/bytes.h"

namespace ingot {

inline constexpr size_t kLongestPmiLine = 4096;

// A line of blank-separated KEY=VALUE. Words without '=' are skipped.
class PmiLine {
 public:
  explicit PmiLine(absl::string_view text);

  // Empty if the key is missing.
  absl::string_view operator[](absl::string_view key) const;
  std::optional<int> Number(absl::string_view key) const;
  // For a value that Encoded has made.
  std::string Decoded(absl::string_view key) const;
  template <class T>
  std::optional<T> Value(absl::string_view key) const {
    const std::string bytes = Decoded(key);
    return bytes.size() == sizeof(T) ? std::optional(Load<T>(bytes.data())) : std::nullopt;
  }

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

// Any bytes as one word. It keeps only as many as leave room in a line for other fields.
inline constexpr size_t kLongestEncoded = 2048;
std::string Encoded(absl::string_view bytes);

// Removes the first whole line from `input` and returns it, without its newline.
std::optional<std::string> TakeLine(std::string& input);

// Which ranks share a node: the value of PMI_process_mapping. Its size does not grow with a
// regular job. Launchers get it wrong for odd layouts, so it may guide only tuning.
class NodeMap {
 public:
  // Every rank on a node of its own.
  NodeMap() = default;
  static std::optional<NodeMap> Parse(absl::string_view text);
  static std::string Format(const std::vector<int>& node_of_rank);

  int NodeOf(int rank) const;

 private:
  struct Block {
    int first_node;
    int nodes;
    int ranks_each;
  };

  std::vector<Block> blocks_;  // The pattern repeats until the ranks run out.
  int64_t period_ = 0;
};

}  // namespace ingot
