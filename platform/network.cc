#include "platform/network.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/numbers.h"

namespace ingot::platform {
namespace {

IpAddress FromSocketAddress(const sockaddr* address, int family) {
  IpAddress ip;
  if (family == AF_INET) {
    ip.version = 4;
    std::memcpy(ip.bytes.data(), &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, 4);
  } else {
    ip.version = 6;
    std::memcpy(ip.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr, 16);
  }
  return ip;
}

}  // namespace

std::optional<IpAddress> IpAddress::Parse(absl::string_view text) {
  const size_t slash = text.find('/');
  const std::string host(text.substr(0, slash));
  IpAddress ip;
  if (inet_pton(AF_INET, host.c_str(), ip.bytes.data()) == 1) {
    ip.version = 4;
  } else if (inet_pton(AF_INET6, host.c_str(), ip.bytes.data()) == 1) {
    ip.version = 6;
  } else {
    return std::nullopt;
  }
  const uint32_t bits = ip.version == 4 ? 32 : 128;
  uint32_t prefix = bits;
  if (slash != absl::string_view::npos &&
      (!absl::SimpleAtoi(text.substr(slash + 1), &prefix) || prefix > bits)) {
    return std::nullopt;
  }
  ip.prefix = prefix;
  return ip;
}

IpAddress IpAddress::From(const sockaddr* address) {
  IpAddress ip = FromSocketAddress(address, address->sa_family);
  ip.prefix = ip.version == 4 ? 32 : 128;
  return ip;
}

bool IpAddress::Covers(const IpAddress& other) const {
  if (version == 0 || version != other.version) return false;
  for (int bit = 0; bit < std::min<int>(prefix, 128); ++bit) {
    if (((bytes[bit / 8] ^ other.bytes[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

bool IpAddress::IsLoopback() const {
  return version == 4 ? bytes[0] == 127 : std::memcmp(bytes.data(), &in6addr_loopback, 16) == 0;
}

std::string IpAddress::ToString() const {
  char text[INET6_ADDRSTRLEN] = "";
  inet_ntop(version == 4 ? AF_INET : AF_INET6, bytes.data(), text, sizeof text);
  return text;
}

socklen_t IpAddress::ToSocketAddress(uint16_t port, sockaddr_storage* out) const {
  *out = {};
  if (version == 4) {
    auto* address = reinterpret_cast<sockaddr_in*>(out);
    address->sin_family = AF_INET;
    address->sin_port = htons(port);
    std::memcpy(&address->sin_addr, bytes.data(), 4);
    return sizeof *address;
  }
  auto* address = reinterpret_cast<sockaddr_in6*>(out);
  address->sin6_family = AF_INET6;
  address->sin6_port = htons(port);
  std::memcpy(&address->sin6_addr, bytes.data(), 16);
  return sizeof *address;
}

std::vector<Interface> Interfaces() {
  std::vector<Interface> found;
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return found;
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_netmask == nullptr) continue;
    const int family = entry->ifa_addr->sa_family;
    if ((family != AF_INET && family != AF_INET6) || (entry->ifa_flags & IFF_RUNNING) == 0)
      continue;
    IpAddress ip = FromSocketAddress(entry->ifa_addr, family);
    if (ip.version == 6 && ip.bytes[0] == 0xfe && (ip.bytes[1] & 0xc0) == 0x80) continue;
    for (const uint8_t byte : FromSocketAddress(entry->ifa_netmask, family).bytes) {
      ip.prefix += std::popcount(byte);
    }
    found.push_back({entry->ifa_name, ip});
  }
  freeifaddrs(list);
  std::stable_partition(found.begin(), found.end(),
                        [](const Interface& each) { return each.address.version == 4; });
  return found;
}

absl::StatusOr<Listening> ListenOnAnyPort() {
  // An IPv6 socket serves both versions, where the kernel has IPv6 at all.
  for (const uint8_t version : {6, 4}) {
    UniqueFd listener = NewSocket(version == 4 ? AF_INET : AF_INET6);
    const int no = 0;
    if (version == 6) setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
    sockaddr_storage any;
    socklen_t size = IpAddress{.version = version}.ToSocketAddress(0, &any);
    auto* address = reinterpret_cast<sockaddr*>(&any);
    if (listener && bind(listener.get(), address, size) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0 &&
        getsockname(listener.get(), address, &size) == 0) {
      static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
      return Listening{std::move(listener), ntohs(reinterpret_cast<sockaddr_in*>(&any)->sin_port)};
    }
  }
  return ErrnoStatus("cannot listen on a TCP port");
}

UniqueFd Accept(int listener) {
  UniqueFd socket(accept(listener, nullptr, nullptr));
  if (socket) {
    SetCloseOnExec(socket.get());
    SetNonBlocking(socket.get());
  }
  return socket;
}

}  // namespace ingot::platform
