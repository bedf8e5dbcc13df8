// Non-blocking sockets between the processes of one user on one machine.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>

#include "platform/handles.h"

namespace ingot::platform {

absl::StatusOr<UniqueFd> ListenLocal(absl::string_view name);

// For a listener that ends before its process does.
void ForgetLocal(absl::string_view name);

// An empty descriptor means that the listener is busy: try again.
absl::StatusOr<UniqueFd> ConnectLocal(absl::string_view name);

// The process at the other end, or 0 if it is not visible from here; nothing if it belongs to
// another user.
std::optional<pid_t> PeerOfSameUser(int socket);

// One message with a descriptor attached. False means "try again".
absl::StatusOr<bool> SendDescriptor(int socket, const void* data, size_t bytes, int fd);

// Like recv, and stores any attached descriptor.
ssize_t ReceiveDescriptor(int socket, void* data, size_t bytes, UniqueFd* fd);

}  // namespace ingot::platform
