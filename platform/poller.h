// Watches many descriptors; on Linux, at a cost that follows the ready ones.
#pragma once

#include <poll.h>

#include <cstddef>
#include <span>
#include <vector>

#include "platform/handles.h"

namespace ingot::platform {

class Poller {
 public:
  absl::Status Open();

  // Adds `fd`, or changes how it is watched. It is always watched for input and hang-up.
  void Watch(int fd, void* token, bool for_output = false);
  void Forget(int fd);

  // The tokens of some descriptors that are ready now; valid until the next call.
  std::span<void* const> Ready();

  // Adds what a poll() must watch in order to return when any descriptor is ready.
  void AppendTo(std::vector<pollfd>& set) const;

 private:
  std::vector<void*> ready_;
  // Where the kernel keeps the set.
  UniqueFd fd_;
  // Where it does not.
  std::vector<pollfd> watched_;
  std::vector<void*> tokens_;
};

}  // namespace ingot::platform
