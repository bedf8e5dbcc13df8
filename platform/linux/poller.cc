#include "platform/poller.h"

#include <sys/epoll.h>

#include <new>

namespace ingot::platform {

absl::Status Poller::Open() {
  fd_ = UniqueFd(epoll_create1(EPOLL_CLOEXEC));
  return fd_ ? absl::OkStatus() : ErrnoStatus("cannot create an epoll set");
}

void Poller::Watch(int fd, void* token, bool for_output) {
  epoll_event event{.events = for_output ? EPOLLIN | EPOLLOUT : EPOLLIN, .data = {.ptr = token}};
  if (epoll_ctl(fd_.get(), EPOLL_CTL_MOD, fd, &event) != 0 &&
      epoll_ctl(fd_.get(), EPOLL_CTL_ADD, fd, &event) != 0) {
    throw std::bad_alloc();  // With a valid descriptor, only the kernel's memory can be short.
  }
}

void Poller::Forget(int fd) { epoll_ctl(fd_.get(), EPOLL_CTL_DEL, fd, nullptr); }

std::span<void* const> Poller::Ready() {
  constexpr int kBatch = 64;
  epoll_event events[kBatch];
  const int found = epoll_wait(fd_.get(), events, kBatch, 0);
  ready_.clear();
  for (int i = 0; i < found; ++i) ready_.push_back(events[i].data.ptr);
  return ready_;
}

void Poller::AppendTo(std::vector<pollfd>& set) const {
  set.push_back({.fd = fd_.get(), .events = POLLIN});
}

}  // namespace ingot::platform
