// The accelerator of a build without one: every buffer is host memory, at no cost.
#pragma once

#include "core/base/component.h"
#include "core/base/memory_kind.h"

namespace ingot::accel {

struct NoAccelerator {
  static constexpr bool kLinked = false;

  static constexpr bool IsHost(const void*) { return true; }
  static constexpr MemoryKind KindOf(const void*) { return MemoryKind::kHost; }

  static Component Probe() {
    return {.name = "cuda",
            .linked = false,
            .problem = {"it is not linked into this build", "build with --cuda"},
            .absent = true};
  }
  static Component Open(bool) { return Probe(); }
  static bool Usable() { return false; }
  static bool HasDriver() { return false; }
};

}  // namespace ingot::accel
