// Where a rank listens, and which of its addresses another rank should try.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/network.h"
#include "transports/interfaces.h"

namespace ingot::tcp {

struct TcpAddress {
  static std::optional<TcpAddress> Parse(absl::string_view bytes);
  std::string Serialize() const;

  uint64_t host_id = 0;
  uint16_t port = 0;
  std::vector<platform::IpAddress> ips;
};

}  // namespace ingot::tcp
