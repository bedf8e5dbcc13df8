// Registers users' buffers, and keeps them registered for as long as that is certain to be right.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <list>

#include "platform/linux/unmap_monitor.h"
#include "transports/verbs/rail.h"

namespace ingot::verbs {

// A peer may write to a window, and only read the other two.
enum class Use : uint8_t { kSource, kTarget, kWindow };

struct Registration {
  ibv_mr* On(const Rail& rail) const;

  platform::AddressRange pages;
  std::vector<Owned<ibv_mr>> regions;  // One for each rail that has needed it.
  int users = 0;
  bool reusable = false;
  bool window = false;
};

class RegistrationCache {
 public:
  // `on_blind` is called once if the cache is enabled, and the kernel does not report unmapping.
  void Configure(bool enabled, std::function<void()> on_blind);

  // Null if the buffer cannot be registered now, on every one of the rails.
  Registration* Acquire(const std::byte* data, size_t bytes, Use use, std::span<Rail* const> rails);
  void Release(Registration* registration);

  // Frees the least recently used idle registration, if there is one.
  bool Evict();

  uint64_t* registrations = nullptr;  // Where to count them, if anywhere.

 private:
  Registration& Find(platform::AddressRange pages, bool window);
  bool Register(Registration& registration, const Rail& rail, Use use);
  void Drop(std::list<Registration>::iterator entry);

  bool enabled_ = false;
  std::function<void()> on_blind_;
  uint64_t budget_ = 0;
  uint64_t pinned_ = 0;
  std::list<Registration> entries_;  // Most recently used first.
};

}  // namespace ingot::verbs
