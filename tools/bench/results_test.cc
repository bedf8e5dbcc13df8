#include "tools/bench/results.h"

#include <gmock/gmock.h>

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

}  // namespace
}  // namespace ingot::bench
