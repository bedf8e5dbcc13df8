#include "tools/bench/results.h"

#include <gmock/gmock.h>

#include "tools/bench/check_report.h"

namespace ingot::bench {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Results, NamesPairsThatAreSlowAmongTheirLike) {
  const std::vector<PairResult> pairs = ParsePairs(FormatPairs({
      {{0, 1}, {"a", "a"}, 0.2, 9, 30},
      {{0, 2}, {"a", "b"}, 2.0, 10, 5},
      {{1, 2}, {"a", "b"}, 2.2, 10, 5},
      {{0, 3}, {"a", "c"}, 9.0, 10, 5},
      {{1, 3}, {"a", "c"}, 2.1, 3, 5},
  }));
  const std::string table = ResultsTable({{"verbs", pairs}, {"tcp", {}}});
  EXPECT_THAT(table, HasSubstr("5 pairs, of which 2 are slow"));
  EXPECT_THAT(table, HasSubstr("rank 0 on a and rank 3 on c"));
  EXPECT_THAT(table, HasSubstr("rank 1 on a and rank 3 on c"));
  EXPECT_THAT(table, Not(HasSubstr("rank 2")));
  EXPECT_THAT(table, HasSubstr("failed"));
}

TEST(Check, NamesSlowHostsAndLinksWrongBytesAndWhatWasNotChecked) {
  RailCheck rail{.name = "verbs/x", .expected_pairs = 21};
  for (char a = 'a'; a <= 'g'; ++a) {
    for (char b = a + 1; b <= 'g'; ++b) rail.pairs.push_back({{}, {{{a}, {b}}}, 2, 10, 5});
  }
  EXPECT_THAT(CheckReport{.rails = {rail}}.Text(), HasSubstr("passed: every byte is right on 21"));
  for (PairResult& pair : rail.pairs) pair.bandwidth_gb_s = pair.hosts[1] == "g" ? 1 : 10;
  rail.pairs[0].latency_us = 9;
  rail.pairs[1].wrong_size = 4096;
  rail.pairs = ParsePairs(FormatPairs(rail.pairs));
  const RailCheck broken{.name = "verbs/y", .lacking = {"c", "d"}, .expected_pairs = 10};
  EXPECT_THAT(
      (CheckReport{.rails = {rail, broken}}.Findings()),
      testing::ElementsAre("verbs/x: WRONG BYTES between a and c, in a message of 4096 B",
                           "verbs/x: g is slow, on 6 of its 6 links",
                           "verbs/x: the link between a and b is slow: 9 us, 10 GB/s",
                           "verbs/y: not usable on c, d", HasSubstr("after 0 of 10 pairs")));
}

}  // namespace
}  // namespace ingot::bench
