// Watches many descriptors at a cost that follows the ready ones.
#pragma once

#include <poll.h>

#include <array>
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
  static constexpr size_t kBatch = 64;

  UniqueFd fd_;
  std::array<void*, kBatch> ready_{};
};

}  // namespace ingot::platform
