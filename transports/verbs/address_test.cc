#include "transports/verbs/address.h"

#include <algorithm>

#include <gmock/gmock.h>

namespace ingot::verbs {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

Gid GidOf(const char* text) { return platform::IpAddress::Parse(text).value().bytes; }

RailAddress Ethernet(Fabric fabric, const char* ip, uint8_t distance = 0) {
  return {.ip = platform::IpAddress::Parse(ip).value(),
          .cm_port = 1,
          .fabric = fabric,
          .distance = distance,
          .roce_version = static_cast<uint8_t>(fabric == Fabric::kRoce ? 2 : 0)};
}

RailAddress Roce(const char* ip, uint8_t distance = 0) {
  return Ethernet(Fabric::kRoce, ip, distance);
}

RailAddress InfiniBand(const char* gid) {
  return {.gid = GidOf(gid), .datagram_qp = 9, .lid = 1, .fabric = Fabric::kInfiniBand};
}

std::vector<RailPair> Pair(std::vector<RailAddress> lower, std::vector<RailAddress> higher) {
  return PairRails(VerbsAddress::Parse(VerbsAddress{4096, std::move(lower)}.Serialize()).value(),
                   {4096, std::move(higher)});
}

TEST(PairRails, MatchesSubnetsWhateverTheOrder) {
  EXPECT_THAT(Pair({Roce("10.0.0.1/24"), Roce("10.0.1.1/24"), Roce("10.0.8.1/24")},
                   {Roce("10.0.1.2/24"), Roce("10.0.9.2/24"), Roce("10.0.0.2/24")}),
              ElementsAre(FieldsAre(0, 2, true), FieldsAre(1, 0, true)));
}

TEST(PairRails, PutsTheRingOnTheNearestDevice) {
  EXPECT_THAT(Pair({Roce("10.0.0.1/24", 16), Roce("10.0.1.1/24")},
                   {Roce("10.0.0.2/24"), Roce("10.0.1.2/24")}),
              ElementsAre(FieldsAre(1, 1, true), FieldsAre(0, 0, true)));
}

TEST(PairRails, RoutesWhenNoSubnetIsShared) {
  EXPECT_THAT(Pair({Roce("10.0.0.1/31")}, {Roce("10.5.0.1/31")}),
              ElementsAre(FieldsAre(0, 0, true)));
}

TEST(PairRails, InfiniBandWithoutIpGoesDirectWithinItsSubnet) {
  EXPECT_THAT(Pair({InfiniBand("fe80::1")}, {InfiniBand("fe80::2")}),
              ElementsAre(FieldsAre(0, 0, false)));
  EXPECT_THAT(Pair({InfiniBand("fe80::1")}, {InfiniBand("fec0::2")}), IsEmpty());
}

RailAddress At(uint16_t gbits, RailAddress rail) {
  rail.gbits = gbits;
  return rail;
}

TEST(PairRails, AManagementPortNeitherCarriesTheRingNorHidesARoutedBackEnd) {
  EXPECT_THAT(Pair({At(25, Roce("10.0.0.1/24")), At(400, Roce("10.1.0.1/31", 1))},
                   {At(25, Roce("10.0.0.2/24")), At(400, Roce("10.5.0.1/31", 1))}),
              ElementsAre(FieldsAre(1, 1, true), FieldsAre(0, 0, true)));
}

TEST(PairRails, EqualRailsShareThePairsEvenly) {
  const VerbsAddress two{4096, {Roce("10.0.0.1/24"), Roce("10.0.1.1/24")}};
  for (const int apart : {1, 2, 64, 128}) {
    size_t on_second = 0;
    for (int rank = 0; rank < 128; ++rank)
      on_second += PairRails(two, two, TurnOf(rank, rank + apart))[0].lower;
    EXPECT_NEAR(on_second, 64, 8) << apart;
  }
}

TEST(PairRails, InfiniBandSparesTheSubnetAdministratorEvenWithIp) {
  RailAddress port = InfiniBand("fe80::1");
  port.ip = platform::IpAddress::Parse("10.0.0.1/24").value();
  port.cm_port = 1;
  EXPECT_THAT(Pair({port}, {port}), ElementsAre(FieldsAre(0, 0, false)));
  port.datagram_qp = 0;
  EXPECT_THAT(Pair({port}, {port}), ElementsAre(FieldsAre(0, 0, true)));
}

TEST(PairRails, FabricsDoNotMix) {
  EXPECT_THAT(Pair({Roce("10.0.0.1/24")}, {Ethernet(Fabric::kIwarp, "10.0.0.2/24")}), IsEmpty());
}

TEST(ScoreGid, PrefersRoutableIpv4) {
  const std::vector best_last = {ScoreGid(GidOf("fe80::1"), 1), ScoreGid(GidOf("fe80::1"), 2),
                                 ScoreGid(GidOf("::ffff:10.0.0.1"), 1),
                                 ScoreGid(GidOf("fd00::1"), 2),
                                 ScoreGid(GidOf("::ffff:10.0.0.1"), 2)};
  EXPECT_EQ(std::ranges::adjacent_find(best_last, std::greater_equal()), best_last.end());
}

}  // namespace
}  // namespace ingot::verbs
