// What the verbs transport costs in the largest job.
#include <malloc.h>

#include "tests/verbs/simulation/job.h"

namespace ingot::verbs::simulated {
namespace {

size_t HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// Each peer is a real transport too, which lives until rank 0 has closed their link.
TEST(Scale, AHundredThousandPeersPinNoMoreThanAThousand) {
  constexpr int kPeers = 100'000;
  constexpr int kMostOpen = 32;
  Cluster cluster(kPeers + 1, {.rails = 2}, {"INGOT_VERBS_CONNECTIONS=32"});
  const Usage& usage = cluster[0].usage;
  Usage early;
  size_t early_heap = 0;
  for (int peer = 1; peer <= kPeers && !HasFailure(); ++peer) {
    Send(cluster, 0, peer, 1000);
    Send(cluster, peer, 0, 1000);
    if (peer % 8 != 0) continue;
    Finish(cluster);
    ASSERT_LE(usage.connections, kMostOpen);
    cluster.channels.clear();
    std::erase_if(cluster.ranks,
                  [](const auto& each) { return each.second->usage.connections == 0; });
    if (peer == 1000) std::tie(early, early_heap) = std::pair(usage, HeapBytes());
  }
  const size_t each = (HeapBytes() - early_heap) / (kPeers - 1000);
  std::printf("%zu B a quiet peer; %ld KiB registered, %ld queue entries\n", each,
              usage.registered_bytes >> 10, usage.queue_entries);
  EXPECT_LE(each, 1600) << "the worker's own state for a peer must fit in the rest of 2 KiB";
  EXPECT_EQ(usage.registered_bytes, early.registered_bytes);
  // The two rails' shares of the connections vary, and each rail's queues grow to its largest.
  EXPECT_LE(usage.queue_entries, 2 * early.queue_entries);
  EXPECT_EQ(cluster[0].warnings, std::vector<std::string>());
}

}  // namespace
}  // namespace ingot::verbs::simulated
