#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tools/run/placement.h"

namespace ingot::run {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Host> Read(const std::string& text) {
  std::vector<Host> hosts;
  EXPECT_EQ(AddHostFile("hosts", text, hosts), absl::OkStatus()) << text;
  return hosts;
}

absl::StatusOr<Options> Parse(const std::string& line) {
  const std::vector<std::string> words = absl::StrSplit(line, ' ');
  return ParseOptions(words);
}

// The first letter of each rank's host, or the error.
std::string Layout(const std::string& line) {
  const auto options = Parse(line);
  const auto placement = options.ok() ? Place(*options, 2) : options.status();
  if (!placement.ok()) return std::string(placement.status().message());
  std::string letters;
  for (const int host : placement->host_of_rank) letters += placement->hosts[host].front();
  return letters;
}

TEST(HostFile, ReadsEverySpellingOfACount) {
  for (const char* text :
       {"a:4", "a slots=4", "a 4", "a cpu=4", "a\tSLOTS = 4 ", "a: 4", "a:1\nA:3", "a\na\na\na",
        "\357\273\277a:4\r\n", "# rack\r\r  a:4 # fast\r", "a\302\2404"}) {
    EXPECT_THAT(Read(text), ElementsAre(Host{"a", 4})) << text;
  }
}

TEST(HostFile, ReadsAddressesAndUsers) {
  EXPECT_THAT(
      Read("10.0.0.1:2\nfd00::4\n[fd00::5]:3\nme@b slots=2 max-slots=5"),
      ElementsAre(Host{"10.0.0.1", 2}, Host{"fd00::4", 1}, Host{"fd00::5", 3}, Host{"me@b", 2, 5}));
}

TEST(HostFile, BadLineNamesFileAndLine) {
  for (const std::string line :
       {"a:", "a:0", "a:-1", "a:4x", "a 2 4", "a:2 slots=3", "a gpus=2", "a b", "a,4", "a;4",
        "-oProxyCommand=x", "slots=4", "4", "a:99999999999", "a slots=4 max_slots=2", "$(id)"}) {
    std::vector<Host> hosts;
    EXPECT_THAT(std::string(AddHostFile("rack", "ok\r\n\r\n" + line, hosts).message()),
                HasSubstr("rack:3: "))
        << line;
  }
}

TEST(HostFile, EmptyIsAnError) {
  std::vector<Host> hosts;
  EXPECT_THAT(std::string(AddHostFile("rack", "# none\n", hosts).message()),
              HasSubstr("names no host"));
}

TEST(Placement, FillsSlotsThenGoesRound) {
  EXPECT_EQ(Layout("-H a:2,b app"), "aab");
  EXPECT_EQ(Layout("-np 7 -hosts a:2,b app"), "aabaaba");
  EXPECT_EQ(Layout("-n 5 --map-by node --host=a:3,b:2 app"), "ababa");
  EXPECT_EQ(Layout("-ppn 2 -host a,b app"), "aabb");
  EXPECT_EQ(Layout("app").size(), 2);
}

TEST(Placement, ProgramsShareOrBringHosts) {
  EXPECT_EQ(Layout("-H a:2,b:2 -n 1 one : -n 2 two : -host c:2 three"), "aabcc");
}

TEST(Placement, RespectsMaxSlots) {
  Options options = *Parse("-n 4 app");
  options.programs[0].hosts = Read("a slots=1 max_slots=1\nb slots=1 max_slots=3");
  EXPECT_THAT(Place(options, 1)->host_of_rank, ElementsAre(0, 1, 1, 1));
  options.programs[0].ranks = 5;
  EXPECT_FALSE(Place(options, 1).ok());
}

TEST(Options, TakesBothFamiliesVariables) {
  const Options options =
      *Parse("--oversubscribe --allow-run-as-root -x A=1 -genv B 2 -env C=3 -wdir /w app -n 9");
  EXPECT_THAT(options.environment, ElementsAre("A=1", "B=2"));
  EXPECT_THAT(options.programs[0].environment, ElementsAre("C=3"));
  EXPECT_EQ(options.programs[0].directory, "/w");
  EXPECT_THAT(options.programs[0].command, ElementsAre("app", "-n", "9"));
}

TEST(Options, GivesALaterProgramItsOwnValue) {
  const Options options = *Parse("-x A=1 a : -env A 4 -x A=2 -x A=3 -x B=5 b : c");
  EXPECT_THAT(options.environment, ElementsAre("A=1", "B=5"));
  EXPECT_THAT(options.programs[0].environment, IsEmpty());
  EXPECT_THAT(options.programs[1].environment, ElementsAre("A=2", "A=3", "A=4"));
  EXPECT_THAT(options.programs[2].environment, IsEmpty());
}

TEST(Options, RefusesProgramsThatDisagreeOnTheJob) {
  for (const auto& [one, other] :
       std::vector<std::pair<std::string, std::string>>{{"-ppn 1", "-N 2"},
                                                        {"-genv A 1", "-genv A 2"},
                                                        {"-x A=1", "-genv A 2"},
                                                        {"--rsh a", "--rsh b"},
                                                        {"--restarts 0", "--restarts 1"},
                                                        {"--map-by core", "--map-by node"},
                                                        {"--bind-to none", "--bind-to core"}}) {
    EXPECT_THAT(Layout(absl::StrCat(one, " a : ", other, " b")), HasSubstr("the whole job")) << one;
    EXPECT_TRUE(Parse(absl::StrCat(one, " a : ", one, " b")).ok()) << one;
    EXPECT_TRUE(Parse(absl::StrCat(one, " ", other, " a")).ok()) << one;
  }
}

TEST(Options, ExplainsMistakes) {
  EXPECT_THAT(Layout("--oversubscribe=true app"), HasSubstr("--oversubscribe takes no value"));
  EXPECT_THAT(Layout("--version=1"), HasSubstr("--version takes no value"));
  EXPECT_EQ(Layout("--frobnicate app"), "--frobnicate is not an option. See --help");
  EXPECT_THAT(Layout("--bindto core app"), HasSubstr("did you mean -bind-to?"));
  EXPECT_THAT(Layout("--hostfle h app"), HasSubstr("did you mean -hostfile?"));
  EXPECT_THAT(Layout("-n zero app"), HasSubstr("-n needs a number"));
  EXPECT_THAT(Layout("-n"), HasSubstr("-n needs a value"));
  EXPECT_THAT(Layout("--bind-to socket app"), HasSubstr("core or none"));
  EXPECT_THAT(Layout("-n 2 app :"), HasSubstr("no program"));
}

TEST(Binding, SharesCoresOnlyWhenRanksFit) {
  const std::vector<platform::Core> cores = {{0, 4}, {1, 5}, {2, 6}, {3, 7}};
  EXPECT_THAT(ProcessorsFor(Binding::kAuto, cores, 1, 2), ElementsAre(2, 6, 3, 7));
  EXPECT_THAT(ProcessorsFor(Binding::kCore, cores, 1, 2), ElementsAre(1, 5));
  EXPECT_THAT(ProcessorsFor(Binding::kAuto, cores, 1, 5), IsEmpty());
  EXPECT_THAT(ProcessorsFor(Binding::kNone, cores, 1, 2), IsEmpty());
}

}  // namespace
}  // namespace ingot::run
