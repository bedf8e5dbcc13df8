// The network adapters of this machine, from sysfs, whether or not this build can drive them.
#pragma once

#include <string>

namespace ingot::platform {

// Describes one that only libfabric drives well, such as "the Slingshot adapter cxi0"; or is empty.
std::string FindLibfabricAdapter();

}  // namespace ingot::platform
