// What a probe found out about a transport or an accelerator.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace ingot {

struct Problem {
  bool empty() const { return reason.empty(); }

  std::string reason;
  std::string fix;
};

struct Device {
  std::string name;
  std::vector<std::pair<std::string, std::string>> facts;
  Problem problem;  // Empty if the device is usable.
};

struct Component {
  std::string name;
  bool linked = true;
  bool usable = false;
  // With `usable`, a problem is something that costs speed, such as one rail of two being down.
  Problem problem;
  // The problem is only that the machine has no such hardware, which is no cause for a warning.
  bool absent = false;
  // A setting names hardware that cannot be used, which is an error rather than a warning.
  bool demanded = false;
  std::vector<Device> devices;
};

}  // namespace ingot
