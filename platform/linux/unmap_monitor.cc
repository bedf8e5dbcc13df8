#include "platform/linux/unmap_monitor.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>

#include "absl/strings/str_split.h"

namespace ingot::platform {
namespace {

UniqueFd OpenUserfault() {
  // Unprivileged users get only the first form; kernels before 5.11 know only the second.
  for (const int scope : {UFFD_USER_MODE_ONLY, 0}) {
    UniqueFd fd(static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | scope)));
    uffdio_api api{.api = UFFD_API,
                   .features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE |
                               UFFD_FEATURE_EVENT_REMAP | UFFD_FEATURE_PAGEFAULT_FLAG_WP};
    if (fd && ioctl(fd.get(), UFFDIO_API, &api) == 0) return fd;
  }
  return {};
}

// The whole mappings that hold `range`, if all are private and anonymous: a file's pages can be
// taken away with no event here. Watching only a part would split a mapping, and the program's
// own mremap of it would then fail.
std::optional<AddressRange> AnonymousMappingsAround(AddressRange range) {
  const auto maps = ReadFile("/proc/self/maps");
  if (!maps.ok()) return std::nullopt;
  std::optional<AddressRange> whole;
  for (const absl::string_view line : absl::StrSplit(*maps, '\n', absl::SkipEmpty())) {
    char* dash = nullptr;
    const AddressRange mapping{std::strtoul(line.data(), &dash, 16),
                               std::strtoul(dash + 1, nullptr, 16)};
    if (!mapping.Overlaps(range)) continue;
    // Range, permissions, offset, device, inode.
    const std::vector<absl::string_view> fields = absl::StrSplit(line, ' ');
    if (fields.size() < 5 || fields[1].back() != 'p' || fields[4] != "0") return std::nullopt;
    whole = AddressRange{whole ? whole->begin : mapping.begin, mapping.end};
  }
  return whole && whole->Contains(range) ? whole : std::nullopt;
}

}  // namespace

UnmapMonitor* UnmapMonitor::Instance() {
  static UnmapMonitor* const instance = Start();
  return instance;
}

UnmapMonitor* UnmapMonitor::Start() {
  UniqueFd fd = OpenUserfault();
  if (!fd) return nullptr;
  auto* monitor = new UnmapMonitor(std::move(fd));
  // The thread inherits a full mask, so that none of the program's handlers runs on it.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const auto listen = [](void* self) -> void* {
    static_cast<UnmapMonitor*>(self)->Listen();
    return nullptr;
  };
  const bool started = pthread_create(&thread, nullptr, listen, monitor) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!started) {
    delete monitor;
    return nullptr;
  }
  pthread_detach(thread);
  return monitor;
}

bool UnmapMonitor::Watch(AddressRange range) {
  const auto whole = AnonymousMappingsAround(range);
  if (!whole) return false;
  // No page is ever write-protected, so this mode brings the events and no faults.
  uffdio_register request{.range = {whole->begin, whole->end - whole->begin},
                          .mode = UFFDIO_REGISTER_MODE_WP};
  return ioctl(fd_.get(), UFFDIO_REGISTER, &request) == 0;
}

void UnmapMonitor::Listen() {
  pollfd readable{.fd = fd_.get(), .events = POLLIN};
  while (poll(&readable, 1, -1) < 0 || (readable.revents & POLLNVAL) == 0) {
    // Reading lets the unmapping thread go on, so it must find the lock already taken.
    const std::lock_guard lock(mutex_);
    uffd_msg event{};
    while (read(fd_.get(), &event, sizeof event) == sizeof event) {
      const auto& moved = event.arg.remap;
      if (count_ == changes_.size()) {
        changes_[0] = {0, UINTPTR_MAX};
        count_ = 1;
      } else if (event.event == UFFD_EVENT_REMAP) {
        changes_[count_++] = {moved.from, moved.from + moved.len};
      } else {
        changes_[count_++] = {event.arg.remove.start, event.arg.remove.end};
      }
    }
  }
}

// munmap frees an address before it reports that, so another thread can be given the address in
// between. This call fails with EAGAIN for just that long, and otherwise does nothing.
void UnmapMonitor::AwaitEventsInFlight() const {
  uffdio_writeprotect nothing{};
  while (ioctl(fd_.get(), UFFDIO_WRITEPROTECT, &nothing) != 0 && errno == EAGAIN) sched_yield();
}

std::vector<AddressRange> UnmapMonitor::TakeChanges() {
  AwaitEventsInFlight();
  std::unique_lock lock(mutex_);
  if (count_ == 0) return {};
  const auto changes = changes_;
  const size_t count = std::exchange(count_, 0);
  lock.unlock();
  return {changes.begin(), changes.begin() + count};
}

}  // namespace ingot::platform
