#include "transports/verbs/device_registrations.h"

#include <algorithm>

namespace ingot::verbs {
namespace {

// A registration takes part of the device's window on the bus, and may keep freed memory alive.
constexpr size_t kMostAllocations = 64;

ibv_mr* RegisterAllocation(const DeviceMemory& memory, const Rail& rail) {
  ibv_mr* region = nullptr;
  if (const platform::UniqueFd buffer = memory.open_dma_buf(memory)) {
    region = ibv_reg_dmabuf_mr(rail.domain.get(), 0, memory.bytes,
                               reinterpret_cast<uintptr_t>(memory.base), buffer.get(),
                               static_cast<int>(rail.WritableAccess()));
  }
  if (region != nullptr || !memory.by_address) return region;
  return ibv_reg_mr(rail.domain.get(), memory.base, memory.bytes, rail.WritableAccess());
}

}  // namespace

Registration* DeviceRegistrations::Acquire(const DeviceMemory& memory,
                                           std::span<Rail* const> rails) {
  const auto begin = reinterpret_cast<uintptr_t>(memory.base);
  const platform::AddressRange pages{begin, begin + memory.bytes};
  size_t age = 0;
  entries_.remove_if([&](const Entry& each) {
    const bool unwanted = ++age > kMostAllocations || each.registration.pages.Overlaps(pages);
    return unwanted && each.id != memory.id && each.registration.users == 0;
  });
  const auto hit = std::ranges::find(entries_, memory.id, &Entry::id);
  if (hit != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, hit);
  } else {
    entries_.push_front({memory.id, {.pages = pages, .reusable = true}});
  }
  Entry& entry = entries_.front();
  for (const Rail* rail : rails) {
    if (entry.registration.On(*rail) != nullptr) continue;
    ibv_mr* region = entry.refused ? nullptr : RegisterAllocation(memory, *rail);
    entry.refused = region == nullptr;
    if (entry.refused) return nullptr;
    entry.registration.regions.emplace_back(region);
  }
  ++entry.registration.users;
  return &entry.registration;
}

}  // namespace ingot::verbs
