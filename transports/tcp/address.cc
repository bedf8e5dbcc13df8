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

}  // namespace ingot::tcp
