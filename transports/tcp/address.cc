#include "transports/tcp/address.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"

namespace ingot::tcp {

using platform::Interface;
using platform::IpAddress;

std::optional<TcpAddress> TcpAddress::Parse(absl::string_view bytes) {
  const auto host_id = Take<uint64_t>(bytes);
  const auto port = Take<uint16_t>(bytes);
  if (!host_id || !port) return std::nullopt;
  return TcpAddress{*host_id, *port, TakeAll<IpAddress>(bytes)};
}

std::string TcpAddress::Serialize() const {
  std::string bytes = absl::StrCat(AsBytes(host_id), AsBytes(port));
  for (const IpAddress& ip : ips) absl::StrAppend(&bytes, AsBytes(ip));
  return bytes;
}

std::vector<IpAddress> Candidates(const TcpAddress& peer, bool same_host,
                                  const std::vector<Interface>& local) {
  const auto any_local = [&](auto holds) {
    return std::ranges::any_of(local, [&](const Interface& each) { return holds(each.address); });
  };
  std::vector<IpAddress> ips = peer.ips;
  const bool by_loopback = same_host && std::ranges::any_of(ips, &IpAddress::IsLoopback);
  std::erase_if(ips, [&](const IpAddress& ip) {
    if (ip.IsLoopback() != by_loopback) return true;
    return !same_host && any_local([&](const IpAddress& mine) { return mine.SameAs(ip); });
  });
  std::stable_partition(ips.begin(), ips.end(), [&](const IpAddress& ip) {
    return any_local([&](const IpAddress& mine) { return mine.Covers(ip); });
  });
  return ips;
}

}  // namespace ingot::tcp
