// Registers an accelerator's allocations, whole, for GPUDirect RDMA. An allocation's id says
// whether an address still means the memory that was registered.
#pragma once

#include <list>
#include <span>

#include "core/base/memory_kind.h"
#include "transports/verbs/registration_cache.h"

namespace ingot::verbs {

class DeviceRegistrations {
 public:
  // Null unless it can be registered on every one of the rails.
  Registration* Acquire(const DeviceMemory& memory, std::span<Rail* const> rails);

 private:
  struct Entry {
    uint64_t id;
    platform::AddressRange allocation;
    Registration registration;
    bool refused = false;
  };

  std::list<Entry> entries_;  // Most recently used first.
};

}  // namespace ingot::verbs
