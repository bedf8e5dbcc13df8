#include "core/base/settings.h"

#include <gmock/gmock.h>

namespace ingot {
namespace {

using testing::AllOf;
using testing::HasSubstr;

absl::StatusOr<Settings> With(const std::string& variable) {
  const char* environment[] = {"HOME=/", variable.c_str(), nullptr};
  return Settings::From(environment);
}

std::string Complaint(const std::string& variable) {
  return std::string(With(variable).status().message());
}

TEST(Settings, EveryDefaultIsValid) {
  for (const SettingInfo& each : DescribeSettings()) {
    EXPECT_EQ(Complaint(std::string(each.name) + "=" + each.default_value), "");
  }
}

TEST(Settings, EmptyMeansDefault) {
  EXPECT_EQ(With("INGOT_WARN=")->warn, Warn::kBroken);
  EXPECT_EQ(With("INGOT_EAGER_LIMIT=")->eager_limit, Settings::kAuto);
}

TEST(Settings, SizesTakeUnits) {
  for (const std::string size : {"65536", "64k", "64K", "64KB", "64 KiB"}) {
    EXPECT_EQ(With("INGOT_EAGER_LIMIT=" + size)->eager_limit, 65536) << size;
  }
  EXPECT_THAT(Complaint("INGOT_EAGER_LIMIT=big"), HasSubstr("not a size"));
  EXPECT_THAT(Complaint("INGOT_EAGER_LIMIT=99999999999999g"), HasSubstr("not a size"));
  EXPECT_THAT(Complaint("INGOT_EAGER_LIMIT=-1"), HasSubstr("did you mean '0 B'"));
}

TEST(Settings, ListsIncludeOrExclude) {
  const Selection only = With("INGOT_TRANSPORTS=Verbs, shm")->transports;
  EXPECT_TRUE(only.Demands("verbs") && only.Admits("shm") && !only.Admits("tcp"));
  const Selection all_but = With("INGOT_TRANSPORTS=^tcp")->transports;
  EXPECT_TRUE(all_but.Admits("verbs") && !all_but.Demands("verbs") && !all_but.Admits("tcp"));
  EXPECT_THAT(Complaint("INGOT_TRANSPORTS=^"), HasSubstr("leave out"));
}

TEST(Settings, SuggestsTheNearestNameOrValue) {
  EXPECT_THAT(Complaint("INGOT_TRANSPORT=shm"), HasSubstr("did you mean INGOT_TRANSPORTS?"));
  EXPECT_THAT(Complaint("INGOT_TRANSPORTS=shm,vrebs"),
              AllOf(HasSubstr("INGOT_TRANSPORTS"), HasSubstr("did you mean 'verbs'")));
  EXPECT_THAT(Complaint("INGOT_WARN=non"), HasSubstr("did you mean 'none'"));
  EXPECT_THAT(Complaint("INGOT_REPORT=ture"), HasSubstr("did you mean 'true'"));
  EXPECT_THAT(Complaint("INGOT_SHM_RING_SIZE=60000"), HasSubstr("did you mean '64 KiB'"));
}

TEST(Settings, SuggestsNothingThatIsFar) {
  for (const char* variable :
       {"INGOT_HOME=/", "INGOT_DEBUG=1", "INGOT_TRANSPORTS=ucx", "INGOT_REPORT=2"})
    EXPECT_THAT(Complaint(variable),
                AllOf(HasSubstr("is not"), testing::Not(HasSubstr("did you"))));
}

}  // namespace
}  // namespace ingot
