// Where a rank listens, and which of its addresses another rank should try.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/settings.h"
#include "platform/network.h"

namespace ingot::tcp {

struct TcpAddress {
  static std::optional<TcpAddress> Parse(absl::string_view bytes);
  std::string Serialize() const;

  uint64_t host_id = 0;
  uint16_t port = 0;
  std::vector<platform::IpAddress> ips;
};

// Whether an entry of INGOT_TCP_INTERFACES, a name or a subnet, means this interface.
bool Matches(const std::string& entry, const platform::Interface& interface);

// The interfaces that the setting admits, in its order.
std::vector<platform::Interface> ChooseInterfaces(std::vector<platform::Interface> all,
                                                  const Selection& selection);

// The addresses of `peer`, most promising first. One that this host has too, such as that of a
// container bridge, leads back here and is left out.
std::vector<platform::IpAddress> Candidates(const TcpAddress& peer, bool same_host,
                                            const std::vector<platform::Interface>& local);

}  // namespace ingot::tcp
