#include "transports/tcp/address.h"

#include <gmock/gmock.h>

namespace ingot::tcp {
namespace {

using platform::IpAddress;
using testing::ElementsAre;

IpAddress Ip(const char* text) { return IpAddress::Parse(text).value(); }

std::vector<platform::Interface> Local() {
  return {{"lo", Ip("127.0.0.1/8")},
          {"docker0", Ip("172.17.0.1/16")},
          {"eth0", Ip("10.1.0.5/24")},
          {"eth1", Ip("fd00::5/64")}};
}

std::vector<std::string> Tried(bool same_host) {
  const TcpAddress peer{.ips = {Ip("172.17.0.1/16"), Ip("192.168.9.9/24"), Ip("127.0.0.1/8"),
                                Ip("fd00::6/64"), Ip("10.1.0.6/24")}};
  std::vector<std::string> tried;
  for (const IpAddress& ip :
       Candidates(TcpAddress::Parse(peer.Serialize()).value().ips, same_host, Local())) {
    tried.push_back(ip.ToString());
  }
  return tried;
}

std::vector<std::string> Chosen(const Selection& selection) {
  std::vector<std::string> names;
  for (const auto& each : ChooseInterfaces(Local(), selection)) names.push_back(each.name);
  return names;
}

TEST(Candidates, SkipOwnAddressesAndPreferSharedSubnets) {
  EXPECT_THAT(Tried(false), ElementsAre("fd00::6", "10.1.0.6", "192.168.9.9"));
}

TEST(Candidates, StayOnLoopbackOnOneHost) { EXPECT_THAT(Tried(true), ElementsAre("127.0.0.1")); }

TEST(ChooseInterfaces, ByNameOrSubnetInTheGivenOrder) {
  EXPECT_THAT(Chosen({{"eth1", "10.0.0.0/8"}}), ElementsAre("eth1", "eth0"));
  EXPECT_THAT(Chosen({{"docker0", "fd00::/8"}, true}), ElementsAre("lo", "eth0"));
}

}  // namespace
}  // namespace ingot::tcp
