// IP addresses, without the C library's resolver, which a static binary cannot use.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/handles.h"

namespace ingot::platform {

// Plain bytes, so that it can be published as it is.
struct IpAddress {
  // An address, with or without "/PREFIX".
  static std::optional<IpAddress> Parse(absl::string_view text);

  static IpAddress From(const sockaddr* address);

  // Whether `other` lies in this address's subnet.
  bool Covers(const IpAddress& other) const;
  bool SameAs(const IpAddress& other) const {
    return version == other.version && bytes == other.bytes;
  }
  bool IsLoopback() const;
  std::string ToString() const;
  // Returns the length of what it stored.
  socklen_t ToSocketAddress(uint16_t port, sockaddr_storage* out) const;

  uint8_t version = 0;  // 4, 6, or 0 for no address.
  uint8_t prefix = 0;
  std::array<uint8_t, 16> bytes{};
};

struct Interface {
  std::string name;
  IpAddress address;
};

// One entry per address on an interface that is running, IPv4 first. Link-local IPv6 addresses
// are left out: they mean nothing without a scope, which differs between hosts.
std::vector<Interface> Interfaces();

struct Listening {
  UniqueFd socket;
  uint16_t port;
};

// For TCP, at every address of this host.
absl::StatusOr<Listening> ListenOnAnyPort();

// A non-blocking connection from a listening socket; empty, with errno set, if there is none.
UniqueFd Accept(int listener);

}  // namespace ingot::platform
