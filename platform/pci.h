// Where a device sits on the PCI bus, and how well two such reach each other.
#pragma once

#include <cstdint>
#include <string>

namespace ingot::platform {

enum class PciDistance : uint8_t { kSameSwitch, kSameSocket, kFar };

struct PciPlace {
  // From the device's folder in sysfs. What that does not tell is left unknown.
  static PciPlace Of(const std::string& folder);

  // An unknown place counts as on the same socket.
  PciDistance DistanceTo(const PciPlace& other) const;

  std::string root_port;
  int memory_node = -1;
};

}  // namespace ingot::platform
