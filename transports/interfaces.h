// Chooses among this host's network interfaces by a setting.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/settings.h"
#include "platform/network.h"

namespace ingot {

// Those that the setting admits, in its order. Each of its entries is a name or a subnet.
inline std::vector<platform::Interface> ChooseInterfaces(std::vector<platform::Interface> all,
                                                         const Selection& selection) {
  if (selection.names.empty()) return all;
  const auto place = [&](const platform::Interface& interface) {
    return std::ranges::find_if(selection.names, [&](const std::string& entry) {
      const auto subnet = platform::IpAddress::Parse(entry);
      return subnet ? subnet->Covers(interface.address) : entry == interface.name;
    });
  };
  std::erase_if(all, [&](const platform::Interface& each) {
    return (place(each) != selection.names.end()) == selection.inverted;
  });
  std::ranges::stable_sort(all, {}, place);
  return all;
}

}  // namespace ingot
