#include "platform/local_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>

namespace ingot::platform {
namespace {

// Calls bind or connect on a new socket, with a name in the abstract namespace.
UniqueFd SocketAt(absl::string_view name, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  UniqueFd fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd || attach(fd.get(), reinterpret_cast<sockaddr*>(&address),
                    offsetof(sockaddr_un, sun_path) + 1 + length) != 0) {
    return {};
  }
  return fd;
}

}  // namespace

absl::StatusOr<UniqueFd> ListenLocal(absl::string_view name) {
  UniqueFd fd = SocketAt(name, bind);
  if (!fd || listen(fd.get(), SOMAXCONN) != 0) return ErrnoStatus("cannot open a Unix socket");
  return fd;
}

void ForgetLocal(absl::string_view) {}

absl::StatusOr<UniqueFd> ConnectLocal(absl::string_view name) {
  UniqueFd fd = SocketAt(name, connect);
  if (!fd && !ShouldRetry()) return ErrnoStatus("cannot connect to its Unix socket");
  return fd;
}

std::optional<pid_t> PeerOfSameUser(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) {
    return std::nullopt;
  }
  return peer.pid;
}

}  // namespace ingot::platform
