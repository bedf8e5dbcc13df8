// Chooses among this host's network interfaces by a setting, and among another host's addresses.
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

// Another process's addresses, most promising first. One that this host has too, such as that of a
// container bridge, leads back here and is left out.
inline std::vector<platform::IpAddress> Candidates(std::vector<platform::IpAddress> ips,
                                                   bool same_host,
                                                   const std::vector<platform::Interface>& local) {
  using platform::IpAddress;
  const auto any_local = [&](auto holds) {
    return std::ranges::any_of(local, holds, &platform::Interface::address);
  };
  const bool by_loopback = same_host && std::ranges::any_of(ips, &IpAddress::IsLoopback);
  std::erase_if(ips, [&](const IpAddress& ip) {
    if (ip.IsLoopback() != by_loopback) return true;
    return !same_host && any_local([&](const IpAddress& mine) { return mine.SameAs(ip); });
  });
  std::stable_partition(ips.begin(), ips.end(), [&](const IpAddress& ip) {
    return any_local([&](const IpAddress& mine) { return mine.Covers(ip); });
  });
  return ips;
}

}  // namespace ingot
