// How two ranks pair up their adapters, and how a large read is spread over the pairs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "platform/network.h"

namespace ingot::rdma {

enum class Closeness : uint8_t { kSamePort, kSameSubnet, kRouted, kApart };

inline bool ShareSubnet(const platform::IpAddress& a, const platform::IpAddress& b) {
  return a.Covers(b) && b.Covers(a);
}

// Pairs of indexes, fastest and then closest first, with each rail in one at most. Both ends get
// the same pairs if both pass the lower rank's rails first.
template <class Rail, class Compare>
std::vector<std::pair<size_t, size_t>> MatchRails(const std::vector<Rail>& lower,
                                                  const std::vector<Rail>& higher,
                                                  Compare compare) {
  std::set<std::tuple<int64_t, Closeness, size_t, size_t>> candidates;
  for (size_t i = 0; i < lower.size(); ++i) {
    for (size_t j = 0; j < higher.size(); ++j) {
      int64_t speed = 0;
      if constexpr (requires { lower[i].gbits; }) speed = std::min(lower[i].gbits, higher[j].gbits);
      candidates.emplace(-speed, compare(lower[i], higher[j]), i, j);
    }
  }
  std::vector<std::pair<size_t, size_t>> pairs;
  bool shares_subnet = false;
  for (const auto& [speed, closeness, i, j] : candidates) {
    const auto uses = [i = i, j = j](const auto& pair) {
      return pair.first == i || pair.second == j;
    };
    // Where rails at least as fast share a subnet, the others are separate networks, not routed
    // ones.
    if (closeness == Closeness::kApart || (closeness == Closeness::kRouted && shares_subnet) ||
        std::ranges::any_of(pairs, uses))
      continue;
    shares_subnet |= closeness != Closeness::kRouted;
    pairs.emplace_back(i, j);
  }
  return pairs;
}

inline constexpr uint64_t kSmallestChunk = 32 << 10;
inline constexpr uint64_t kLargestChunk = 512 << 10;
static_assert(kLargestChunk <= INT32_MAX, "a work request counts its bytes in 31 bits");

// The load of a connection that can take no more.
inline constexpr uint64_t kFull = UINT64_MAX;

// Hands the rest of each read, chunk by chunk, to the connection with the least
// `load(connection, read)`. So a faster rail carries more, and one that connects late joins in.
// `post(connection, read, bytes)` advances `read.issued`, or returns false.
template <class Reads, class Connections, class Load, class Post>
void Stripe(Reads& reads, Connections& connections, Load load, Post post) {
  for (auto& read : reads) {
    const uint64_t bytes = read.transfer.bytes;
    const uint64_t chunk =
        std::clamp<uint64_t>(bytes / connections.size() + 1, kSmallestChunk, kLargestChunk);
    const auto load_of = [&](const auto& connection) { return load(connection, read); };
    while (read.issued < bytes) {
      auto& connection = *std::ranges::min_element(connections, {}, load_of);
      if (load_of(connection) == kFull ||
          !post(connection, read, std::min(chunk, bytes - read.issued)))
        return;
    }
  }
}

}  // namespace ingot::rdma
