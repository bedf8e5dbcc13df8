// With poll(), whose cost follows the descriptors that are watched, not those that are ready.
#include "platform/poller.h"

#include <algorithm>

namespace ingot::platform {

absl::Status Poller::Open() { return absl::OkStatus(); }

void Poller::Watch(int fd, void* token, bool for_output) {
  Forget(fd);
  watched_.push_back(
      {.fd = fd, .events = static_cast<short>(for_output ? POLLIN | POLLOUT : POLLIN)});
  tokens_.push_back(token);
}

void Poller::Forget(int fd) {
  const auto found = std::ranges::find(watched_, fd, &pollfd::fd);
  if (found == watched_.end()) return;
  tokens_.erase(tokens_.begin() + (found - watched_.begin()));
  watched_.erase(found);
}

std::span<void* const> Poller::Ready() {
  ready_.clear();
  if (poll(watched_.data(), watched_.size(), 0) <= 0) return {};
  for (size_t i = 0; i < watched_.size(); ++i) {
    if (watched_[i].revents != 0) ready_.push_back(tokens_[i]);
  }
  return ready_;
}

void Poller::AppendTo(std::vector<pollfd>& set) const {
  set.insert(set.end(), watched_.begin(), watched_.end());
}

}  // namespace ingot::platform
