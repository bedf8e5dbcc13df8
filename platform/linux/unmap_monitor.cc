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
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_split.h"
#include "platform/host.h"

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
  if (!instance_) instance_ = Start();
  return *instance_;
}

UnmapMonitor* UnmapMonitor::Start() {
  UniqueFd fd = OpenUserfault();
  auto stop = MakePipe();
  if (!fd || !stop.ok()) return nullptr;
  std::unique_ptr<UnmapMonitor> monitor(new UnmapMonitor(std::move(fd)));
  monitor->stop_ = *std::move(stop);
  monitor->thread_ = StartThread([self = monitor.get()] { self->Listen(); });
  return monitor->thread_ ? monitor.release() : nullptr;
}

void UnmapMonitor::Stop() {
  const std::unique_ptr<UnmapMonitor> monitor(std::exchange(instance_, {}).value_or(nullptr));
  if (monitor == nullptr || !monitor->thread_) return;
  WriteAll(monitor->stop_.second.get(), "!").IgnoreError();
  pthread_join(*monitor->thread_, nullptr);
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
  pollfd set[] = {{.fd = fd_.get(), .events = POLLIN}, {.fd = stop_.first.get(), .events = POLLIN}};
  while (poll(set, 2, -1) < 0 || ((set[0].revents & POLLNVAL) == 0 && set[1].revents == 0)) {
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
  // The thread's own end may unmap what is watched, and nobody would be left to read of that.
  if (set[1].revents == POLLIN) fd_ = {};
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
