#include "platform/pci.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "platform/handles.h"

namespace ingot::platform {

PciPlace PciPlace::Of(const std::string& folder) {
  PciPlace place;
  if (!absl::SimpleAtoi(ReadFile(folder + "/numa_node").value_or(""), &place.memory_node))
    place.memory_node = -1;
  // As in /sys/devices/pci0000:17/0000:17:00.0/0000:18:00.0: a host bridge, and then a root port.
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::canonical(folder, ignored);
  auto part = std::find_if(path.begin(), path.end(),
                           [](const auto& each) { return each.string().starts_with("pci"); });
  if (part != path.end() && ++part != path.end()) place.root_port = part->string();
  return place;
}

PciDistance PciPlace::DistanceTo(const PciPlace& other) const {
  if (!root_port.empty() && root_port == other.root_port) return PciDistance::kSameSwitch;
  return memory_node < 0 || other.memory_node < 0 || memory_node == other.memory_node
             ? PciDistance::kSameSocket
             : PciDistance::kFar;
}

}  // namespace ingot::platform
