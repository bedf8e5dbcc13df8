#include <sys/socket.h>
#include <sys/uio.h>

#include <cerrno>
#include <cstring>

#include "platform/local_socket.h"

namespace ingot::platform {
namespace {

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
  const msghdr unused = parcel.header;
  ssize_t got = recvmsg(socket, &parcel.header, 0);
  // Linux looks at the queue before it looks for a hang-up. If the peer sends and closes between
  // the two, or closes with data unread, the end is reported ahead of the message.
  if (got == 0 || (got < 0 && errno == ECONNRESET))
    got = recvmsg(socket, &(parcel.header = unused), 0);
  const cmsghdr* rights = got < 0 ? nullptr : CMSG_FIRSTHDR(&parcel.header);
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    int received = -1;
    std::memcpy(&received, CMSG_DATA(rights), sizeof received);
    *fd = UniqueFd(received);
    SetCloseOnExec(received);
  }
  return got;
}

}  // namespace ingot::platform
