#include "platform/adapters.h"

#include <filesystem>

namespace ingot::platform {

std::string FindLibfabricAdapter() {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (const fs::directory_iterator cxi("/sys/class/cxi", ignored); cxi != end(cxi))
    return "the Slingshot adapter " + cxi->path().filename().string();
  for (const fs::path& device : fs::directory_iterator("/sys/class/infiniband", ignored)) {
    const fs::path driver = fs::read_symlink(device / "device/driver", ignored).filename();
    if (driver == "efa") return "the EFA adapter " + device.filename().string();
    if (driver == "hfi1") return "the Omni-Path adapter " + device.filename().string();
  }
  return "";
}

}  // namespace ingot::platform
