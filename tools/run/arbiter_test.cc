#include "tools/run/arbiter.h"

#include <gmock/gmock.h>

namespace ingot::run {
namespace {

using testing::SizeIs;

Ballot Part(int failed, uint64_t flag, int acknowledged = 0) {
  return {.agreement = 7,
          .members = 4,
          .failed = failed,
          .acknowledged = acknowledged,
          .flags = {flag}};
}

TEST(Arbiter, WaitsForEverySurvivorToCountTheSameDeaths) {
  Arbiter arbiter;
  EXPECT_FALSE(arbiter.Cast({1, 0}, Part(1, 0b0111, 1)));
  EXPECT_FALSE(arbiter.Cast({1, 1}, Part(2, 0b1110, 2)));
  const auto verdict = arbiter.Cast({1, 0}, Part(2, 0b0111, 1));
  ASSERT_TRUE(verdict);
  const auto [decision, voters] = verdict.value_or(Arbiter::Verdict());
  EXPECT_EQ(decision.flags[0], 0b0110);
  EXPECT_EQ(decision.failed, 2);
  EXPECT_EQ(decision.acknowledged, 1);
  EXPECT_THAT(voters, SizeIs(2));
}

TEST(Arbiter, AWholeResultDecidesAlsoForThoseWhoComeLater) {
  Arbiter arbiter;
  Ballot whole = Part(1, 0b0001);
  whole.whole = 1;
  EXPECT_FALSE(arbiter.Cast({1, 0}, Part(1, 0b0111)));
  EXPECT_THAT(arbiter.Cast({1, 1}, whole).value_or(Arbiter::Verdict()).voters, SizeIs(2));
  const auto late = arbiter.Cast({1, 2}, Part(1, 0b1111)).value_or(Arbiter::Verdict());
  EXPECT_EQ(late.decision.flags[0], 0b0001);
  EXPECT_THAT(late.voters, SizeIs(1));
}

}  // namespace
}  // namespace ingot::run
