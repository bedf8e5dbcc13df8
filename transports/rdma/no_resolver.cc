// librdmacm, libnl and libfabric refer to the C library's name services, and need only numeric
// addresses of them. In a static binary those would load plugins at run time, and make every link
// warn about it. The linker's --wrap sends the references here instead; the program's own are not
// affected.
#include <netdb.h>

#include <cstdlib>

#include "platform/network.h"

namespace {

struct NumericAddress : addrinfo {
  sockaddr_storage storage;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
int __wrap_getaddrinfo(const char* node, const char* service, const addrinfo* hints,
                       addrinfo** result) {
  const bool listens = hints != nullptr && (hints->ai_flags & AI_PASSIVE) != 0;
  if (node == nullptr) node = listens ? "0.0.0.0" : "localhost";
  const auto ip = ingot::platform::IpAddress::Parse(
      absl::string_view(node) == "localhost" ? "127.0.0.1" : node);
  if (!ip) return EAI_NONAME;
  auto* found = new NumericAddress{};
  if (hints != nullptr) {
    found->ai_flags = hints->ai_flags;
    found->ai_socktype = hints->ai_socktype;
    found->ai_protocol = hints->ai_protocol;
  }
  found->ai_addrlen = ip->ToSocketAddress(
      service != nullptr ? std::strtoul(service, nullptr, 10) : 0, &found->storage);
  found->ai_family = found->storage.ss_family;
  found->ai_addr = reinterpret_cast<sockaddr*>(&found->storage);
  *result = found;
  return 0;
}
void __wrap_freeaddrinfo(addrinfo* found) { delete static_cast<NumericAddress*>(found); }
int __wrap_getnameinfo(const sockaddr* address, socklen_t, char* host, socklen_t room,
                       char* service, socklen_t, int) {
  const std::string text = ingot::platform::IpAddress::From(address).ToString();
  if (service != nullptr || text.size() >= room) return EAI_FAIL;
  host[text.copy(host, room)] = '\0';
  return 0;
}
protoent* __wrap_getprotobyname(const char*) { return nullptr; }
protoent* __wrap_getprotobynumber(int) { return nullptr; }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
