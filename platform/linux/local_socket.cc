#include "platform/local_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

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

// A message with room for one descriptor.
struct Parcel {
  Parcel(void* data, size_t bytes) : part{data, bytes} {}

  iovec part;
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  // No room for padding, in which the kernel would deliver a second descriptor.
  msghdr header{.msg_iov = &part,
                .msg_iovlen = 1,
                .msg_control = control,
                .msg_controllen = CMSG_LEN(sizeof(int))};
};

}  // namespace

absl::StatusOr<UniqueFd> ListenLocal(absl::string_view name) {
  UniqueFd fd = SocketAt(name, bind);
  if (!fd || listen(fd.get(), SOMAXCONN) != 0) return ErrnoStatus("cannot open a Unix socket");
  return fd;
}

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

absl::StatusOr<bool> SendDescriptor(int socket, const void* data, size_t bytes, int fd) {
  Parcel parcel(const_cast<void*>(data), bytes);
  cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
  rights->cmsg_len = CMSG_LEN(sizeof fd);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  if (sendmsg(socket, &parcel.header, MSG_NOSIGNAL) >= 0) return true;
  // The limit on one user's descriptors in flight lifts as other ranks take theirs.
  if (ShouldRetry() || errno == ETOOMANYREFS) return false;
  return ErrnoStatus("cannot pass shared memory");
}

ssize_t ReceiveDescriptor(int socket, void* data, size_t bytes, UniqueFd* fd) {
  Parcel parcel(data, bytes);
  const ssize_t got = recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC);
  const cmsghdr* rights = got < 0 ? nullptr : CMSG_FIRSTHDR(&parcel.header);
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    int received = -1;
    std::memcpy(&received, CMSG_DATA(rights), sizeof received);
    *fd = UniqueFd(received);
  }
  return got;
}

}  // namespace ingot::platform
