// How two ranks pair up their adapters, and how a large read is spread over the pairs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "platform/network.h"

namespace ingot::rdma {

enum class Closeness : uint8_t { kSamePort, kSameSubnet, kRouted, kApart };

inline bool ShareSubnet(const platform::IpAddress& a, const platform::IpAddress& b) {
  return a.Covers(b) && b.Covers(a);
}

// Pairs of indexes, closest first, with each rail in one at most. Both ends get the same pairs if
// both pass the lower rank's rails first.
template <class Rail, class Compare>
std::vector<std::pair<size_t, size_t>> MatchRails(const std::vector<Rail>& lower,
                                                  const std::vector<Rail>& higher,
                                                  Compare compare) {
  std::vector<std::pair<size_t, size_t>> pairs;
  for (const Closeness wanted :
       {Closeness::kSamePort, Closeness::kSameSubnet, Closeness::kRouted}) {
    // Where some rails share a subnet, the others are separate networks, not routed ones.
    if (wanted == Closeness::kRouted && !pairs.empty()) break;
    for (size_t i = 0; i < lower.size(); ++i) {
      for (size_t j = 0; j < higher.size(); ++j) {
        const bool taken = std::ranges::any_of(
            pairs, [&](const auto& pair) { return pair.first == i || pair.second == j; });
        if (!taken && compare(lower[i], higher[j]) == wanted) pairs.emplace_back(i, j);
      }
    }
  }
  return pairs;
}

inline constexpr uint32_t kReadsPerConnection = 4;
inline constexpr uint64_t kSmallestChunk = 32 << 10;
inline constexpr uint64_t kLargestChunk = 512 << 10;
static_assert(kLargestChunk <= INT32_MAX, "a work request counts its bytes in 31 bits");

// Hands the rest of each read, chunk by chunk, to the connection with the fewest in flight. So a
// faster rail carries more, and one that connects late joins in. `load(connection)` is
// kReadsPerConnection for a connection that can take none; `post(connection, read, bytes)` advances
// `read.issued`, or returns false.
template <class Reads, class Connections, class Load, class Post>
void Stripe(Reads& reads, Connections& connections, Load load, Post post) {
  for (auto& read : reads) {
    const uint64_t bytes = read.transfer.bytes;
    const uint64_t chunk =
        std::clamp<uint64_t>(bytes / connections.size() + 1, kSmallestChunk, kLargestChunk);
    while (read.issued < bytes) {
      auto& connection = *std::ranges::min_element(connections, {}, load);
      if (load(connection) >= kReadsPerConnection ||
          !post(connection, read, std::min(chunk, bytes - read.issued)))
        return;
    }
  }
}

}  // namespace ingot::rdma
