// The verbs transport in jobs that are larger than its budgets.
#include <cstdlib>

#include "tests/verbs/simulation/job.h"

namespace ingot::verbs::simulated {
namespace {

struct Case {
  const char* name;
  Hardware hardware;
  int most_open;
  bool breaks = false;
};

class AllToAll : public testing::TestWithParam<Case> {};

TEST_P(AllToAll, LosesNothingAndKeepsToTheBudget) {
  constexpr int kRanks = 14;
  const Case& chosen = GetParam();
  const std::string most = absl::StrCat("INGOT_VERBS_CONNECTIONS=", chosen.most_open);
  const char* seeds = std::getenv("FAULT_ROUNDS");
  for (int seed = 1; seed <= (seeds != nullptr ? std::stoi(seeds) : 2) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Cluster cluster(kRanks, chosen.hardware, {most.c_str(), "INGOT_PEER_TIMEOUT=5"});
    // Rings are reviewed by the clock, so the rounds count from when the first has been earned.
    const auto awaits_ring = [&] {
      return chosen.most_open >= 4 && std::ranges::all_of(cluster.ranks, [](const auto& each) {
               return each.second->usage.writes == 0;
             });
    };
    for (int round = 0; round < 3000 && !HasFailure(); round += awaits_ring() ? 0 : 1) {
      StepUntil(
          cluster, [&] { return cluster.unfinished < 2000; }, &random);
      const int from = static_cast<int>(random() % kRanks);
      // Half of the traffic is between fixed pairs, which so earn rings.
      const int to = random() % 2 == 0 ? from ^ 1 : (from + 1 + random() % (kRanks - 1)) % kRanks;
      for (uint32_t burst = random() % 8 == 0 ? 40 : 1; burst > 0; --burst)
        Send(cluster, from, to, random() % 2 == 0 ? random() % 70 : random() % 6000);
      if (random() % 16 == 0) cluster[from].ReadFrom(cluster[to], 1 + random() % 300'000);
      for (int small = random() % 100 == 0 ? 100 : 0; small > 0; --small)
        cluster[from].ReadFrom(cluster[to], 1 + random() % 2048);
      if (chosen.breaks && random() % 20 == 0) BreakConnection(random, 2);
      cluster.Step(&random);
      for (const auto& [number, rank] : cluster.ranks)
        ASSERT_LE(rank->usage.connections, chosen.most_open * chosen.hardware.rails);
    }
    Finish(cluster, &random);
    for (const auto& [number, rank] : cluster.ranks) {
      EXPECT_GT(rank->usage.connections_made, 2 * kRanks);
      EXPECT_EQ(rank->declined_reads, 0);
      if (chosen.breaks) continue;
      EXPECT_EQ(rank->warnings, std::vector<std::string>());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    , AllToAll,
    testing::Values(Case{"TwoAtOnce", {}, 2}, Case{"Announced", {}, 8},
                    Case{"Polled", {.rails = 2, .writes_in_order = true}, 8},
                    Case{"RingsOnly", {.shares_receives = false}, 4},
                    Case{"PolledRingsOnly", {.writes_in_order = true, .shares_receives = false}, 4},
                    Case{"Breaking", {.rails = 3}, 8, true},
                    Case{"BreakingRings", {.rails = 3, .shares_receives = false}, 8, true}),
    [](const auto& info) { return info.param.name; });

TEST(Budget, FollowsTheDevicesLimit) {
  Cluster cluster(40, {.most_queue_pairs = 16}, {});
  for (int from = 0; from < 40; ++from) {
    for (int to = 0; to < 40; ++to) {
      if (from != to) Send(cluster, from, to, 100);
    }
  }
  Finish(cluster);
  EXPECT_EQ(cluster[0].warnings, std::vector<std::string>());
}

TEST(Budget, GivesRingsToTheBusiestAndMovesThem) {
  Cluster cluster(8, {}, {"INGOT_VERBS_RINGS=2"});
  for (int peer = 1; peer < 8; ++peer) Send(cluster, peer, 0, 8);
  Finish(cluster);
  EXPECT_EQ(cluster[0].usage.writes + cluster[1].usage.writes, 0);
  const int64_t without_rings = cluster[0].usage.registered_bytes;
  for (const int first : {1, 3, 5}) {
    StepUntil(cluster, [&] {
      if (cluster.unfinished < 8) Send(cluster, first + cluster.unfinished % 2, 0, 8);
      if (cluster.unfinished < 8) Send(cluster, first + cluster.unfinished % 2, 0, 8);
      EXPECT_LE(cluster[0].usage.registered_bytes, without_rings + 2 * (84 << 10));
      return cluster[first].usage.writes > 0 && cluster[first + 1].usage.writes > 0;
    });
    Finish(cluster);
  }
  EXPECT_EQ(cluster[7].usage.writes, 0);
}

TEST(Budget, GivesEveryPeerOfASmallJobARing) {
  Cluster cluster(3, {}, {"INGOT_VERBS_RINGS=2"});
  Send(cluster, 1, 0, 8);
  Finish(cluster);
  EXPECT_EQ(cluster[1].usage.writes, 1);
}

TEST(Budget, IsExceededRatherThanWaitForPeersThatCannotAnswer) {
  Cluster cluster(8, {}, {"INGOT_VERBS_CONNECTIONS=2", "INGOT_PROGRESS=0"});
  std::vector<std::unique_ptr<Rank>> computing;
  for (int peer = 1; peer < 8; ++peer) {
    Send(cluster, 0, peer, 8);
    Finish(cluster);
    computing.push_back(std::move(cluster.ranks.extract(peer).mapped()));
  }
  EXPECT_EQ(cluster[0].usage.connections, 7);
}

}  // namespace
}  // namespace ingot::verbs::simulated
