#include "transports/verbs/address.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "transports/rdma/rails.h"

namespace ingot::verbs {
namespace {

using rdma::Closeness;

bool CanUseCm(const RailAddress& a, const RailAddress& b) {
  return a.cm_port != 0 && b.cm_port != 0 && a.ip.version == b.ip.version &&
         (a.fabric != Fabric::kInfiniBand || rdma::ShareSubnet(a.ip, b.ip));
}

bool CanGoDirect(const RailAddress& a, const RailAddress& b) {
  return a.datagram_qp != 0 && b.datagram_qp != 0 &&
         (a.fabric == Fabric::kInfiniBand ||
          (a.roce_version == b.roce_version &&
           AddressIn(a.gid).version == AddressIn(b.gid).version));
}

// On InfiniBand, librdmacm would ask the subnet's administrator about every connection.
bool UsesCm(const RailAddress& a, const RailAddress& b) {
  return CanUseCm(a, b) && !(a.fabric == Fabric::kInfiniBand && CanGoDirect(a, b));
}

Closeness Compare(const RailAddress& a, const RailAddress& b) {
  if (a.fabric != b.fabric || !(CanUseCm(a, b) || CanGoDirect(a, b))) return Closeness::kApart;
  if (a.gid == b.gid && a.ip.SameAs(b.ip)) return Closeness::kSamePort;
  if (a.fabric == Fabric::kInfiniBand) {
    const bool same_prefix = std::equal(a.gid.begin(), a.gid.begin() + 8, b.gid.begin());
    return same_prefix ? Closeness::kSameSubnet : Closeness::kApart;
  }
  if (rdma::ShareSubnet(a.ip, b.ip) || (a.ip.version == 0 && b.ip.version == 0))
    return Closeness::kSameSubnet;
  // RoCE v1 is not IP, so no router carries it.
  return a.roce_version == 1 || b.roce_version == 1 ? Closeness::kApart : Closeness::kRouted;
}

}  // namespace

std::optional<VerbsAddress> VerbsAddress::Parse(absl::string_view bytes) {
  const auto ring_bytes = Take<uint32_t>(bytes);
  if (!ring_bytes) return std::nullopt;
  return VerbsAddress{*ring_bytes, TakeAll<RailAddress>(bytes)};
}

std::string VerbsAddress::Serialize() const {
  std::string bytes(AsBytes(ring_bytes));
  for (const RailAddress& rail : rails) absl::StrAppend(&bytes, AsBytes(rail));
  return bytes;
}

std::vector<RailPair> PairRails(const VerbsAddress& lower, const VerbsAddress& higher,
                                uint32_t turn) {
  std::vector<RailPair> pairs;
  for (const auto& [i, j] : rdma::MatchRails(lower.rails, higher.rails, Compare))
    pairs.push_back({i, j, UsesCm(lower.rails[i], higher.rails[j])});
  const auto cost = [&](const RailPair& pair) {
    const RailAddress& a = lower.rails[pair.lower];
    const RailAddress& b = higher.rails[pair.higher];
    return std::pair(-int64_t{std::min(a.gbits, b.gbits)}, a.distance + b.distance);
  };
  std::ranges::stable_sort(pairs, {}, cost);
  if (pairs.empty()) return pairs;
  const auto best = std::ranges::equal_range(pairs, cost(pairs[0]), {}, cost);
  std::ranges::rotate(best, best.begin() + turn % std::ssize(best));
  return pairs;
}

platform::IpAddress AddressIn(const Gid& gid) {
  constexpr std::array<uint8_t, 12> kMapped = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  if (std::equal(kMapped.begin(), kMapped.end(), gid.begin())) {
    return {.version = 4, .prefix = 32, .bytes = {gid[12], gid[13], gid[14], gid[15]}};
  }
  if (gid[0] == 0xfe && gid[1] == 0x80) return {};
  return {.version = 6, .prefix = 128, .bytes = gid};
}

int ScoreGid(const Gid& gid, int roce_version) {
  const int version = AddressIn(gid).version;
  if (version == 0) return roce_version;
  return 4 * roce_version + (version == 4 ? 1 : 0);
}

}  // namespace ingot::verbs
