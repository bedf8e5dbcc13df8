#include "transports/verbs/device_registrations.h"

#include <algorithm>

namespace ingot::verbs {
namespace {

ibv_mr* RegisterAllocation(const DeviceMemory& memory, const Rail& rail) {
  const std::span pages = memory.Pages();
  ibv_mr* region = nullptr;
  if (const platform::UniqueFd buffer = memory.open_dma_buf(memory)) {
    region = ibv_reg_dmabuf_mr(rail.domain.get(), 0, pages.size(),
                               reinterpret_cast<uintptr_t>(pages.data()), buffer.get(),
                               static_cast<int>(rail.WritableAccess()));
  }
  if (region != nullptr || !memory.by_address) return region;
  return ibv_reg_mr(rail.domain.get(), pages.data(), pages.size(), rail.WritableAccess());
}

}  // namespace

Registration* DeviceRegistrations::Acquire(const DeviceMemory& memory,
                                           std::span<Rail* const> rails) {
  const auto hit = std::ranges::find(entries_, memory.id, &Entry::id);
  if (hit != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, hit);
  } else {
    const auto begin = reinterpret_cast<uintptr_t>(memory.base);
    const platform::AddressRange allocation{begin, begin + memory.bytes};
    AllocationQuota quota;
    entries_.remove_if([&](const Entry& each) {
      const bool unwanted = each.allocation.Overlaps(allocation) ||
                            !quota.Keeps(each.allocation.end - each.allocation.begin);
      return unwanted && each.registration.users == 0;
    });
    entries_.push_front({memory.id, allocation, {.reusable = true}});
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
