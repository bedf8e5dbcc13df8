// The processors of this machine, and the caches, memories and packages that they share, from
// hwloc.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace ingot::platform {

enum class Level : uint8_t { kHwthread, kCore, kL1, kL2, kL3, kNuma, kPackage, kMachine };

// In rising order.
using Processors = std::vector<int>;

class Topology {
 public:
  Topology() = default;  // It has no objects.
  // What this process may use, or with `whole` all that its control group has.
  static Topology Load(bool whole = false);
  // From hwloc's description, such as "package:2 core:4 pu:2".
  static Topology Synthetic(const char* description);

  // Neighbours come together. A level that the machine lacks has the objects of the next above.
  const std::vector<Processors>& At(Level level) const {
    return objects_[static_cast<size_t>(level)];
  }
  // The place in At(level) of the object that has all of those, if one does.
  std::optional<int> Holding(Level level, const Processors& processors) const;

  // Where this process may run.
  const Processors& bound() const { return bound_; }
  // The system's number for the memory node of those, if they have just one.
  std::optional<int> BoundMemoryNode() const;

 private:
  Topology(const char* description, bool whole);

  std::array<std::vector<Processors>, static_cast<size_t>(Level::kMachine) + 1> objects_;
  std::vector<int> memory_nodes_;
  Processors bound_;
};

}  // namespace ingot::platform
