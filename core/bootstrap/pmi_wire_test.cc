#include "core/bootstrap/pmi_wire.h"

#include <random>

#include <gtest/gtest.h>

namespace ingot {
namespace {

TEST(PmiLine, ReadsFields) {
  const PmiLine line("cmd=get_result  rc=-1 stray value=a=b");
  EXPECT_EQ(line["cmd"], "get_result");
  EXPECT_EQ(line["value"], "a=b");
  EXPECT_EQ(line["stray"], "");
  EXPECT_EQ(line.Number("rc"), -1);
  EXPECT_EQ(line.Number("cmd"), std::nullopt);
}

TEST(NodeMap, RegularLayoutsStayShort) {
  EXPECT_EQ(NodeMap::Format({0, 0, 1, 1, 2, 2}), "(vector,(0,3,2))");
  EXPECT_EQ(NodeMap::Format({0, 1, 2, 0, 1, 2, 0}), "(vector,(0,3,1))");
}

TEST(NodeMap, AnyLayoutSurvivesTheRoundTrip) {
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    std::vector<int> nodes(1 + random() % 8);
    for (int& node : nodes) node = static_cast<int>(random() % 3);
    const NodeMap map = NodeMap::Parse(NodeMap::Format(nodes)).value();
    for (size_t rank = 0; rank < nodes.size(); ++rank) ASSERT_EQ(map.NodeOf(rank), nodes[rank]);
  }
}

TEST(NodeMap, RefusesNonsense) {
  for (const char* text :
       {"", "(vector)", "(vector,(0,0,0))", "(vector,(0,1))", "(vector,(0,-1,2))"}) {
    EXPECT_FALSE(NodeMap::Parse(text).has_value()) << text;
  }
}

}  // namespace
}  // namespace ingot
