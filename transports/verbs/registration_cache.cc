#include "transports/verbs/registration_cache.h"

#include <unistd.h>

#include <algorithm>

#include "platform/memory.h"

namespace ingot::verbs {
namespace {

using platform::AddressRange;
using platform::UnmapMonitor;

constexpr size_t kMostEntries = 256;

}  // namespace

ibv_mr* Registration::On(const Rail& rail) const {
  for (const auto& region : regions) {
    if (region->pd == rail.domain.get()) return region.get();
  }
  return nullptr;
}

void RegistrationCache::Configure(bool enabled, std::function<void()> on_blind) {
  on_blind_ = std::move(on_blind);
  enabled_ = enabled;
  // The other half is left for rings and queues, which have no slower way to fall back on.
  budget_ = platform::LockedMemoryLimit().value_or(UINT64_MAX) / 2;
}

Registration& RegistrationCache::Find(AddressRange pages, bool window) {
  UnmapMonitor* monitor = enabled_ ? UnmapMonitor::Instance() : nullptr;
  if (monitor == nullptr && std::exchange(enabled_, false)) on_blind_();
  if (monitor != nullptr) {
    for (const AddressRange& changed : monitor->TakeChanges()) {
      for (auto next = entries_.begin(); next != entries_.end();) {
        const auto entry = next++;
        if (!entry->pages.Overlaps(changed)) continue;
        entry->reusable = false;
        if (entry->users == 0) Drop(entry);
      }
    }
  }
  const auto hit = std::ranges::find_if(entries_, [&](const Registration& each) {
    // A window's memory stays while it is in use, and its registration goes with it.
    return each.window == window && (each.reusable || window) && each.pages.Contains(pages);
  });
  if (hit != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, hit);
    return *hit;
  }
  if (entries_.size() >= kMostEntries) Evict();
  return entries_.emplace_front(
      Registration{.pages = pages,
                   .reusable = !window && monitor != nullptr && monitor->Watch(pages),
                   .window = window});
}

Registration* RegistrationCache::Acquire(const std::byte* data, size_t bytes, Use use,
                                         std::span<Rail* const> rails) {
  if (bytes > budget_ / rails.size()) return nullptr;
  const auto page = static_cast<uintptr_t>(getpagesize());
  const auto begin = reinterpret_cast<uintptr_t>(data);
  Registration& found =
      Find({begin / page * page, (begin + bytes + page - 1) / page * page}, use == Use::kWindow);
  ++found.users;
  for (const Rail* rail : rails) {
    if (found.On(*rail) == nullptr && !Register(found, *rail, use)) {
      found.reusable = false;
      Release(&found);
      return nullptr;
    }
  }
  return &found;
}

bool RegistrationCache::Register(Registration& registration, const Rail& rail, Use use) {
  const uint64_t bytes = registration.pages.end - registration.pages.begin;
  while (pinned_ + bytes > budget_) {
    if (!Evict()) return false;
  }
  // Only a completion says that a message is in place, so its bytes may land in any order. A write
  // to a window is proved by a read behind it, and that needs order.
  const unsigned ordering = use == Use::kWindow ? 0 : IBV_ACCESS_RELAXED_ORDERING;
  const auto attempt = [&](unsigned access) {
    return ibv_reg_mr(rail.domain.get(), reinterpret_cast<void*>(registration.pages.begin), bytes,
                      access | ordering);
  };
  const unsigned writable =
      rail.WritableAccess() | (use == Use::kWindow ? IBV_ACCESS_REMOTE_WRITE : 0);
  ibv_mr* region = attempt(writable);
  while (region == nullptr && errno == ENOMEM && Evict()) region = attempt(writable);
  if (region == nullptr && use == Use::kSource) {
    // Read-only pages are replaced if the program later makes them writable.
    registration.reusable = false;
    region = attempt(IBV_ACCESS_REMOTE_READ);
  }
  if (region == nullptr) return false;
  if (registrations != nullptr) ++*registrations;
  registration.regions.emplace_back(region);
  pinned_ += bytes;
  return true;
}

void RegistrationCache::Release(Registration* registration) {
  if (--registration->users > 0 || registration->reusable) return;
  Drop(std::ranges::find_if(entries_,
                            [&](const Registration& each) { return &each == registration; }));
}

bool RegistrationCache::Evict() {
  for (auto entry = entries_.end(); entry != entries_.begin();) {
    if ((--entry)->users == 0) {
      Drop(entry);
      return true;
    }
  }
  return false;
}

void RegistrationCache::Drop(std::list<Registration>::iterator entry) {
  pinned_ -= (entry->pages.end - entry->pages.begin) * entry->regions.size();
  entries_.erase(entry);
}

}  // namespace ingot::verbs
