#include "core/bootstrap/pmi_wire.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ingot {

PmiLine::PmiLine(absl::string_view text) {
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    const size_t equals = word.find('=');
    if (equals != absl::string_view::npos) {
      fields_.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    }
  }
}

absl::string_view PmiLine::operator[](absl::string_view key) const {
  for (const auto& [name, value] : fields_) {
    if (name == key) return value;
  }
  return "";
}

std::optional<int> PmiLine::Number(absl::string_view key) const {
  int number = 0;
  return absl::SimpleAtoi((*this)[key], &number) ? std::optional(number) : std::nullopt;
}

std::string PmiLine::Decoded(absl::string_view key) const {
  std::string bytes;
  absl::WebSafeBase64Unescape((*this)[key], &bytes);
  return bytes;
}

std::string Encoded(absl::string_view bytes) {
  return absl::WebSafeBase64Escape(bytes.substr(0, kLongestEncoded));
}

std::optional<std::string> TakeLine(std::string& input) {
  const size_t end = input.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = input.substr(0, end);
  input.erase(0, end + 1);
  return line;
}

std::optional<NodeMap> NodeMap::Parse(absl::string_view text) {
  constexpr int kLargest = 1 << 24;
  if (!absl::ConsumePrefix(&text, "(vector,")) return std::nullopt;
  std::vector<int> numbers;
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar("(),"), absl::SkipEmpty())) {
    int& number = numbers.emplace_back();
    if (!absl::SimpleAtoi(word, &number) || number < 0 || number > kLargest) return std::nullopt;
  }
  if (numbers.size() % 3 != 0 || numbers.size() > kLongestPmiLine) return std::nullopt;
  NodeMap map;
  for (size_t i = 0; i < numbers.size(); i += 3) {
    map.blocks_.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
    map.period_ += int64_t{numbers[i + 1]} * numbers[i + 2];
  }
  return map.period_ > 0 ? std::optional(map) : std::nullopt;
}

std::string NodeMap::Format(const std::vector<int>& node_of_rank) {
  std::vector<Block> blocks;
  for (auto run = node_of_rank.begin(); run != node_of_rank.end();) {
    const auto end = std::find_if(run, node_of_rank.end(), [&](int node) { return node != *run; });
    const Block next{*run, 1, static_cast<int>(end - run)};
    if (!blocks.empty() && blocks.back().ranks_each == next.ranks_each &&
        blocks.back().first_node + blocks.back().nodes == next.first_node) {
      ++blocks.back().nodes;
    } else {
      blocks.push_back(next);
    }
    run = end;
  }
  // A layout that deals ranks round and round needs only its first round.
  if (std::ranges::all_of(blocks, [&](const Block& each) {
        return each.first_node == blocks[0].first_node && each.ranks_each == blocks[0].ranks_each &&
               (each.nodes == blocks[0].nodes ||
                (&each == &blocks.back() && each.nodes < blocks[0].nodes));
      })) {
    blocks.resize(std::min<size_t>(blocks.size(), 1));
  }
  std::string text = "(vector";
  for (const Block& each : blocks) {
    absl::StrAppend(&text, ",(", each.first_node, ",", each.nodes, ",", each.ranks_each, ")");
  }
  return text + ")";
}

int NodeMap::NodeOf(int rank) const {
  if (blocks_.empty()) return rank;
  int64_t place = rank % period_;
  const Block* block = blocks_.data();
  for (; place >= int64_t{block->nodes} * block->ranks_each; ++block) {
    place -= int64_t{block->nodes} * block->ranks_each;
  }
  return block->first_node + static_cast<int>(place / block->ranks_each);
}

}  // namespace ingot
