// Learns from the kernel when pages leave the address space. Hooks in malloc or munmap would not
// survive static linking; userfaultfd events cannot be bypassed.
#pragma once

#include <pthread.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "platform/handles.h"

namespace ingot::platform {

struct AddressRange {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  bool Overlaps(const AddressRange& other) const { return begin < other.end && other.begin < end; }
  bool Contains(const AddressRange& other) const {
    return begin <= other.begin && other.end <= end;
  }
};

class UnmapMonitor {
 public:
  // The process's monitor, or null if the kernel offers none. It outlives the transports: munmap of
  // a watched range waits for it, and a forked child would keep the descriptor alive.
  static UnmapMonitor* Instance();
  // For a process that is about to be saved. The next use starts another.
  static void Stop();

  // Starts to watch a range of whole pages. False if changes to it could go unseen.
  bool Watch(AddressRange range);

  // Covers every watched page that was unmapped, moved or discarded since the last call.
  std::vector<AddressRange> TakeChanges();

 private:
  explicit UnmapMonitor(UniqueFd fd) : fd_(std::move(fd)) {}
  static UnmapMonitor* Start();
  void Listen();
  void AwaitEventsInFlight() const;

  static inline std::optional<UnmapMonitor*> instance_;

  UniqueFd fd_;
  FdPair stop_;
  std::optional<pthread_t> thread_;
  // Nothing may allocate or free under this lock: that can raise an event, which needs the lock.
  std::mutex mutex_;
  std::array<AddressRange, 256> changes_;
  size_t count_ = 0;
};

}  // namespace ingot::platform
