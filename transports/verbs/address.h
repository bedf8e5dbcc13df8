// What a rank publishes about its RDMA ports, and how two ranks pair them up. Both ends compute
// the same pairs from the same two addresses, so nodes may differ.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/settings.h"
#include "platform/network.h"

namespace ingot::verbs {

enum class Fabric : uint8_t { kInfiniBand, kRoce, kIwarp };

using Gid = std::array<uint8_t, 16>;

struct RailAddress {
  Gid gid{};
  platform::IpAddress ip;    // Of version 0 if the port has none.
  uint16_t cm_port = 0;      // 0 if the rank does not listen through librdmacm.
  uint32_t datagram_qp = 0;  // 0 if it takes no direct connections.
  uint16_t lid = 0;
  Fabric fabric{};
  Announce announce{};   // The fastest way that the port is sure to support.
  uint8_t mtu = 0;       // An ibv_mtu.
  uint8_t reads = 0;     // How many RDMA reads it can have in flight, either way.
  uint8_t distance = 0;  // From the rank's memory.
  uint8_t roce_version = 0;
  uint16_t gbits = 0;
  uint16_t has_pool = 0;  // Whether it takes records from peers that have no ring.
};

struct VerbsAddress {
  static std::optional<VerbsAddress> Parse(absl::string_view bytes);
  std::string Serialize() const;

  uint32_t ring_bytes = 0;
  std::vector<RailAddress> rails;
};

struct RailPair {
  size_t lower;   // Among the lower rank's rails.
  size_t higher;  // Among the higher rank's.
  bool use_cm;
};

// Each rail is in one pair at most. The first pair carries the ring. It is the fastest and then
// the nearest, and `turn` chooses among equals.
std::vector<RailPair> PairRails(const VerbsAddress& lower, const VerbsAddress& higher,
                                uint32_t turn = 0);

// Spreads any pattern of pairs of ranks evenly over the rails.
inline uint32_t TurnOf(uint32_t lower, uint32_t higher) {
  return (lower * 0x9e3779b1 + (higher - 1) * 0x85ebca6b) >> 16;
}

// The address that a RoCE GID stands for; of version 0 if the GID is link-local.
platform::IpAddress AddressIn(const Gid& gid);

// Higher for the RoCE GID that is likelier to reach other nodes. Indexes differ between nodes.
int ScoreGid(const Gid& gid, int roce_version);

}  // namespace ingot::verbs
