#include "core/collective/on_node/tree.h"

#include <bit>
#include <numeric>

#include <gtest/gtest.h>

namespace ingot::collective {
namespace {

std::vector<MeetingTree> TreesOf(int size, int paired) {
  std::vector<MeetingTree> trees;
  trees.reserve(size);
  for (int rank = 0; rank < size; ++rank) trees.emplace_back(rank, size, paired);
  return trees;
}

int PairsOf(int size) { return size - static_cast<int>(std::bit_floor<unsigned>(size)); }

TEST(MeetingTree, EachRankHearsOfEveryOtherOnceAndInOrder) {
  for (const int size : {2, 3, 16, 17, 31, 32, 33, 100, 192, 256, 257, 600}) {
    for (const int paired : {0, PairsOf(size)}) {
      const std::vector<MeetingTree> trees = TreesOf(size, paired);
      std::vector<std::vector<int>> heard(size);
      for (int rank = 0; rank < size; ++rank) heard[rank] = {rank};
      for (size_t level = 0; level < trees[0].levels.size(); ++level) {
        const auto before = std::exchange(heard, std::vector<std::vector<int>>(size));
        for (int rank = 0; rank < size; ++rank) {
          for (const int source : trees[rank].levels.at(level))
            heard[rank].insert(heard[rank].end(), before[source].begin(), before[source].end());
        }
      }
      std::vector<int> all(size);
      std::iota(all.begin(), all.end(), 0);
      for (const std::vector<int>& each : heard) ASSERT_EQ(each, all) << size << " " << paired;
    }
  }
}

TEST(MeetingTree, TouchesFewLinesOnALargeNode) {
  constexpr int kRanks = 192;
  std::vector<int> readers(size_t{2} * kRanks);
  for (const MeetingTree& tree : TreesOf(kRanks, PairsOf(kRanks))) {
    ASSERT_EQ(tree.levels.size(), 2);
    EXPECT_LE(tree.levels[0].size() + tree.levels[1].size(), 40);
    for (int level = 0; level < 2; ++level) {
      for (const int source : tree.levels[level]) ++readers[level * kRanks + source];
    }
  }
  EXPECT_LE(std::ranges::max(readers), 32);
}

}  // namespace
}  // namespace ingot::collective
