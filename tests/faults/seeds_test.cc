// Every rank streams checked messages to each other one, over transports that delay, stall and
// break. FAULT_SEED and FAULT_ROUNDS choose the seeds.
#include <cstdlib>
#include <list>
#include <random>

#include "tests/faults/cluster.h"

namespace ingot::test {
namespace {

constexpr int kMessages = 150;
constexpr uint64_t kLongestRun = 5'000'000;

// The `number`th message between two ranks.
std::vector<std::byte> Content(uint64_t seed, int from, int to, int number) {
  std::minstd_rand random(((seed * kRanks + from) * kRanks + to) * kMessages + number + 1);
  random.discard(2);
  const size_t largest = size_t{2} << random() % 15;
  std::vector<std::byte> bytes(random() % largest);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

struct Exchange {
  int rank;
  int peer;
  int number;
  bool sending;
  std::vector<std::byte> bytes;
  Request request{};
};

struct Outcome {
  bool operator==(const Outcome&) const = default;

  uint64_t history;  // A digest of all that happened, and when.
  int resent;
};

Outcome Simulate(uint64_t seed) {
  Cluster cluster(kRanks, seed);
  for (int rank = 0; rank < kRanks; ++rank)
    world->BreakAt(rank, (rank + 1) % kRanks, world->Below(20000));
  std::list<Exchange> open;
  int begun[kRanks][kRanks][2] = {};
  int left = 2 * kRanks * (kRanks - 1) * kMessages;
  for (int rank = 0; left > 0 && world->now < kLongestRun;) {
    if (world->Below(4) == 0) rank = static_cast<int>(world->Below(kRanks));
    const int peer = static_cast<int>(rank + 1 + world->Below(kRanks - 1)) % kRanks;
    const bool sending = world->Below(2) == 0;
    if (int& number = begun[rank][peer][sending ? 1 : 0];
        number < kMessages && world->Below(6) == 0) {
      Exchange& next = open.emplace_back(
          Exchange{rank, peer, number, sending,
                   sending ? Content(seed, rank, peer, number) : std::vector<std::byte>(32768)});
      next.request = {.buffer = Buffer::OfBytes(next.bytes.data(), std::ssize(next.bytes)),
                      .envelope = {0, sending ? rank : peer, sending ? number : MPI_ANY_TAG},
                      .synchronous = world->Below(10) == 0};
      sending ? cluster[rank].Send(peer, &next.request) : cluster[rank].Receive(&next.request);
      ++number;
    }
    cluster[rank].Progress();
    left -= static_cast<int>(open.remove_if([&](Exchange& each) {
      if (!each.request.done()) return false;
      if (each.sending) return std::ranges::fill(each.bytes, std::byte{0}), true;
      each.bytes.resize(each.request.received());
      EXPECT_TRUE(each.request.envelope.tag == each.number &&
                  each.bytes == Content(seed, each.peer, each.rank, each.number))
          << "message " << each.number << " from " << each.peer << " is wrong";
      return true;
    }));
  }
  EXPECT_EQ(left, 0) << "the streams are stuck";
  return {world->history, world->resent};
}

uint64_t NumberIn(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

TEST(Faults, EveryMessageArrivesOnceInOrderAndASeedReplays) {
  const uint64_t first = NumberIn("FAULT_SEED", 1);
  const uint64_t rounds = NumberIn("FAULT_ROUNDS", 40);
  int resent = 0;
  for (uint64_t seed = first; seed < first + rounds && !HasFailure(); ++seed) {
    SCOPED_TRACE("replay it with --test_env=FAULT_SEED=" + std::to_string(seed));
    const Outcome outcome = Simulate(seed);
    EXPECT_TRUE(seed >= first + 5 || Simulate(seed) == outcome);
    resent += outcome.resent;
  }
  EXPECT_TRUE(resent > 0 || rounds < 10) << "no channel broke with records in flight";
}

}  // namespace
}  // namespace ingot::test
