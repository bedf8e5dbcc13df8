#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tools/run/allocation.h"
#include "tools/run/option_files.h"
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

// Processors 0 to 7 are the cores' first threads, and 8 to 15 their second.
const platform::Topology& TwoSockets() {
  static const auto topology = platform::Topology::Synthetic(
      "package:2 [numa] l3:2 core:2 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)");
  return topology;
}

// The first letter of each rank's host, or the error.
std::string Layout(const std::string& line) {
  const auto options = Parse(line);
  const auto placement = options.ok() ? Place(*options, TwoSockets()) : options.status();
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
  EXPECT_EQ(Layout("app").size(), 8);
}

TEST(Placement, ProgramsShareOrBringHosts) {
  EXPECT_EQ(Layout("-H a:2,b:2 -n 1 one : -n 2 two : -host c:2 three"), "aabcc");
}

TEST(Placement, RespectsMaxSlots) {
  Options options = *Parse("-n 4 app");
  options.programs[0].hosts = Read("a slots=1 max_slots=1\nb slots=1 max_slots=3");
  EXPECT_THAT(Place(options, {})->host_of_rank, ElementsAre(0, 1, 1, 1));
  options.programs[0].ranks = 5;
  EXPECT_FALSE(Place(options, {}).ok());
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
  EXPECT_THAT(Layout("--bind-to sockit app"), HasSubstr("takes none, node, socket"));
  for (const std::string value :
       {"ppr", "ppr:0:socket", "ppr:2", "ppr:2:slot", "socket:PE=", "gpu"})
    EXPECT_THAT(Layout("--map-by " + value + " app"), HasSubstr("not '" + value + "'"));
  EXPECT_THAT(Layout("--abi intel app"), HasSubstr("takes mpich, openmpi, not 'intel'"));
  EXPECT_THAT(Layout("-n 2 --stdin 2 app"), HasSubstr("which the job does not have"));
  EXPECT_THAT(Layout("-n 2 app :"), HasSubstr("no program"));
}

// Each rank's processors, on one host.
std::string Bindings(const std::string& line) {
  const Options options = *Parse(line + " app");
  const size_t ranks = Place(options, TwoSockets())->host_of_rank.size();
  std::vector<std::string> each;
  each.reserve(ranks);
  for (size_t rank = 0; rank < ranks; ++rank)
    each.push_back(absl::StrJoin(ProcessorsFor(options.binding, TwoSockets(), rank, ranks), ","));
  return absl::StrJoin(each, " ");
}

TEST(Binding, SharesCoresOnlyWhenRanksFit) {
  EXPECT_EQ(Bindings("-n 4"), "0,1,8,9 2,3,10,11 4,5,12,13 6,7,14,15");
  EXPECT_EQ(Bindings("-n 9"), std::string(8, ' '));
  EXPECT_EQ(Bindings("-n 2 --bind-to none"), " ");
}

TEST(Binding, FollowsJobScripts) {
  EXPECT_EQ(Bindings("-n 3 --bind-to core"), "0,8 1,9 2,10");
  EXPECT_EQ(Bindings("-n 3 --bind-to hwthread"), "0 8 1");
  EXPECT_EQ(Bindings("-n 3 --map-by socket --bind-to core"), "0,8 4,12 1,9");
  EXPECT_EQ(Bindings("-n 4 --map-by socket --rank-by core --bind-to core"), "0,8 1,9 4,12 5,13");
  EXPECT_EQ(Bindings("-n 2 --bind-to numa"), "0,1,2,3,8,9,10,11 4,5,6,7,12,13,14,15");
  EXPECT_EQ(Bindings("-n 2 --bind-to socket"), Bindings("-n 2 --bind-to numa"));
  EXPECT_EQ(Bindings("-n 2 --map-by L3cache --bind-to l3cache"), "0,1,8,9 2,3,10,11");
  EXPECT_EQ(Bindings("--map-by ppr:2:socket --bind-to core"), "0,8 1,9 4,12 5,13");
  EXPECT_EQ(Bindings("--map-by ppr:1:socket:PE=3"), "0,1,2,8,9,10 4,5,6,12,13,14");
  EXPECT_EQ(Bindings("--map-by slot:PE=4:OVERSUBSCRIBE"), Bindings("-n 2 --bind-to socket"));
  EXPECT_EQ(Bindings("-n 2 -bind-to core:2"), "0,1,8,9 2,3,10,11");
  EXPECT_EQ(Layout("--use-hwthread-cpus app").size(), 16);
  EXPECT_EQ(Layout("-H a,b --map-by ppr:1:socket app"), "aabb");
  EXPECT_EQ(Layout("-H a,b --map-by ppr:2:node --rank-by node app"), "abab");
}

TEST(Binding, ReadsAndDescribesSlots) {
  EXPECT_EQ(DescribeBinding(*ProcessorsIn("1:0-1", TwoSockets()), TwoSockets()),
            "bound to socket 1, core 4-5, processor 4-5,12-13");
  EXPECT_THAT(*ProcessorsIn("0,7", TwoSockets()), ElementsAre(0, 7, 8, 15));
  EXPECT_EQ(ProcessorsIn("1:*", TwoSockets())->size(), 8);
  for (const char* slot : {"8", "2:0", "2:*", "0:4", "3-1", "x", ""})
    EXPECT_FALSE(ProcessorsIn(slot, TwoSockets()).ok()) << slot;
}

TEST(RankFile, PlacesEachRank) {
  Options options = *Parse("-H c,d app");
  ASSERT_TRUE(ReadRankFile("ranks",
                           "\357\273\277rank 1 = a slot=0:1 # late\r\nRank 0=+n1\tslot=2\r\n",
                           options.pinned)
                  .ok());
  EXPECT_THAT(Place(options, {})->hosts, ElementsAre("d", "a"));
  EXPECT_EQ(options.pinned[1].slot, "0:1");
  options.programs[0].ranks = 3;
  EXPECT_THAT(std::string(Place(options, {}).status().message()), HasSubstr("no line for rank 2"));
  for (const std::string line :
       {"rank 0=a slot=1", "rank 1=-oX slot=0", "rank 1=a", "rank -1=a slot=0", "a:4"}) {
    std::vector<PinnedRank> ranks;
    EXPECT_THAT(std::string(ReadRankFile("ranks", "rank 0=a slot=0\n" + line, ranks).message()),
                HasSubstr("ranks:2: "))
        << line;
  }
}

TEST(ConfigFile, HasAProgramOnEachLine) {
  std::vector<std::string> words;
  ASSERT_TRUE(
      ReadConfigFile("apps", "# two\r\n-n 2 \\\r\n one 'a b' \"\" x#y # z\r\n\r\ntwo $HOME", words)
          .ok());
  EXPECT_THAT(words, ElementsAre("-n", "2", "one", "a b", "", "x#y", ":", "two", "$HOME"));
  EXPECT_THAT(std::string(ReadConfigFile("apps", "one\ntwo 'a", words).message()),
              HasSubstr("apps:2: a quote"));
}

TEST(Options, SoftTakesTheMostThatAreAllowed) {
  EXPECT_EQ(Layout("-n 10 -soft 2:20:3,7 app").size(), 8);
  EXPECT_EQ(Layout("-soft 1:3 app").size(), 3);
  EXPECT_THAT(Layout("-n 1 -soft 2:4 app"), HasSubstr("-soft allows no number"));
}

TEST(Options, TranslatesMcaParametersAndWarnsOnceOfTheRest) {
  const Options options = *Parse(
      "--mca btl tcp,self --mca btl_tcp_if_include eth0 --mca coll_hcoll_enable 0 -mca foo 1 app");
  EXPECT_THAT(options.environment,
              testing::UnorderedElementsAre("INGOT_TRANSPORTS=^shm,verbs,udapl,ofi",
                                            "INGOT_TCP_INTERFACES=eth0"));
  EXPECT_THAT(options.warnings, ElementsAre(HasSubstr("coll_hcoll_enable, foo")));
  EXPECT_THAT(Parse("--mca pml ucx --mca btl ^vader,tcp,openib app")->environment, IsEmpty());
}

TEST(Allocation, ReadsSlurmsLists) {
  EXPECT_THAT(*SlurmHosts("a[08-10,7],b,r[1-2]n[1]", "4(x4),2,1(x2)"),
              ElementsAre(Host{"a08", 4}, Host{"a09", 4}, Host{"a10", 4}, Host{"a7", 4},
                          Host{"b", 2}, Host{"r1n1", 1}, Host{"r2n1", 1}));
  for (const char* nodes :
       {"a[1-", "a[2-1]", "a[1-99999999999]", "-oX", "a,,b", "a[1-9999][1-9999]"})
    EXPECT_FALSE(SlurmHosts(nodes, "1").ok()) << nodes;
  EXPECT_FALSE(SlurmHosts("a", "2(x2)").ok());
}

TEST(Allocation, GridEnginesFileIsAHostFile) {
  EXPECT_THAT(Read("a 4 all.q@a UNDEFINED\nb 2 all.q@b 0,0:0,1\n"),
              ElementsAre(Host{"a", 4}, Host{"b", 2}));
}

}  // namespace
}  // namespace ingot::run
