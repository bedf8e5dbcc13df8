// Facts about this machine and this process.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ingot::platform {

std::string HostName();

// Equal in two processes exactly when they share a kernel and a network namespace, and so can
// reach each other's local sockets and loopback interface.
std::string HostIdentity();

// The processors that this process may use, grouped by physical core, neighbours together.
using Core = std::vector<int>;
std::vector<Core> AllowedCores();
bool BindTo(const std::vector<int>& processors);

// The memory node of the processors that this process is bound to, if they have just one.
std::optional<int> BoundMemoryNode();

std::string ExecutablePath();

// Has this process killed when its parent ends.
void DieWithParent();

}  // namespace ingot::platform
