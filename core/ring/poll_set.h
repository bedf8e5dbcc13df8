// The rings that a receiver watches by reading memory. Polling costs follow those that carry
// traffic: once there are many, the silent ones are only looked at in turn.
#pragma once

#include <chrono>
#include <cstddef>
#include <utility>
#include <vector>

#include "core/ring/ring.h"

namespace ingot::ring {

// An Owner has a member `Reader reader`.
template <class Owner>
class PollSet {
 public:
  bool empty() const { return hot_.empty() && cold_.empty(); }
  void Add(Owner* owner) { hot_.push_back({owner, 0}); }
  void Remove(Owner* owner) {
    for (std::vector<Entry>* entries : {&hot_, &cold_})
      std::erase_if(*entries, [&](const Entry& entry) { return entry.owner == owner; });
  }

  // Calls `drain(Owner&)`, which must not call Add or Remove, on the busy rings; true if any call
  // was.
  template <class Drain>
  bool Poll(Drain&& drain) {
    bool any = false;
    for (const Entry& entry : hot_) any |= drain(*entry.owner);
    if (!cold_.empty()) [[unlikely]]
      Warm(kColdPerPoll);
    return any;
  }

  // Sets aside the rings that have been silent for a while. Then looks at all that are set
  // aside, and says whether any has a record, which the next Poll delivers.
  bool Review() {
    const auto now = std::chrono::steady_clock::now();
    if (hot_.size() > kAlwaysHot && now >= next_cooling_) {
      next_cooling_ = now + std::chrono::milliseconds(20);
      std::erase_if(hot_, [&](Entry& entry) {
        const Position consumed = entry.owner->reader.consumed();
        if (std::exchange(entry.consumed, consumed) != consumed) return false;
        cold_.push_back(entry);
        return true;
      });
    }
    return Warm(cold_.size());
  }

 private:
  static constexpr size_t kAlwaysHot = 8;
  static constexpr size_t kColdPerPoll = 2;

  struct Entry {
    Owner* owner;
    Position consumed;  // At the last cooling.
  };

  [[gnu::noinline]] bool Warm(size_t count) {
    const size_t before = hot_.size();
    for (; count > 0 && !cold_.empty(); --count) {
      if (next_cold_ >= cold_.size()) next_cold_ = 0;
      Record record;
      if (cold_[next_cold_].owner->reader.Peek(&record) == Arrival::kNothing) {
        ++next_cold_;
        continue;
      }
      hot_.push_back(cold_[next_cold_]);
      cold_.erase(cold_.begin() + static_cast<ptrdiff_t>(next_cold_));
    }
    return hot_.size() != before;
  }

  std::vector<Entry> hot_;
  std::vector<Entry> cold_;
  size_t next_cold_ = 0;
  std::chrono::steady_clock::time_point next_cooling_;
};

}  // namespace ingot::ring
