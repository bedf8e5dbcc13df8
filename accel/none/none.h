// The accelerator of a build without one: every buffer is host memory, at no cost.
#pragma once

#include "core/base/component.h"
#include "core/base/memory_kind.h"

namespace ingot::accel {

struct NoAccelerator {
  static constexpr MemoryKind KindOf(const void*) { return MemoryKind::kHost; }

  static Component Probe() {
    return {.name = "cuda",
            .linked = false,
            .problem = {"this version of Ingot has no CUDA support",
                        "copy device data to host buffers around MPI calls"},
            .absent = true};
  }
};

}  // namespace ingot::accel
