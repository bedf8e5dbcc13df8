// Finds the CUDA driver, and tells device memory from the host's.
#pragma once

#include "core/base/component.h"
#include "core/base/memory_kind.h"

namespace ingot::accel {

class CudaAccelerator {
 public:
  static constexpr bool kLinked = true;

  // Managed memory counts as the device's, and pinned memory as the host's.
  static MemoryKind KindOf(const void* address) {
    return has_driver_ ? AskDriver(address, true) : MemoryKind::kHost;
  }
  // Unlike KindOf, it does not make device memory ready for use, and so cannot throw.
  static bool IsHost(const void* address) {
    return !has_driver_ || AskDriver(address, false) == MemoryKind::kHost;
  }

  // Starts the driver in this process, and describes each GPU.
  static Component Probe();
  // For a job: loads the driver, and leaves starting it to the program, which may yet set
  // CUDA_VISIBLE_DEVICES or fork. Only with `examine` does the result say whether it works.
  static Component Open(bool examine);
  // Whether the program could make a device buffer. Finding out may take a second.
  static bool Usable();
  // Whether it could as far as can be told without starting the driver.
  static bool HasDriver();

 private:
  static MemoryKind AskDriver(const void* address, bool for_use);

  static inline bool has_driver_ = false;
};

}  // namespace ingot::accel
