#include "platform/host.h"

#include <unistd.h>

namespace ingot::platform {

std::string HostName() {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  return name;
}

}  // namespace ingot::platform
