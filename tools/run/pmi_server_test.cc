#include "tools/run/pmi_server.h"

#include <gmock/gmock.h>

#include "absl/strings/str_split.h"

namespace ingot::run {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kRefused = "cmd=get_result rc=-1\n";
constexpr const char* kReleased = "cmd=barrier_out rc=0\n";

class Served {
 public:
  explicit Served(int ranks)
      : server(std::vector<PmiServer::Rank>(ranks),
               [this](int rank, const std::string& line) { heard_[rank].push_back(line); }),
        heard_(ranks) {}

  // What the rank has been sent since it last looked.
  std::vector<std::string> Heard(int rank) { return std::exchange(heard_[rank], {}); }
  std::vector<std::string> Ask(int rank, const std::string& command) {
    EXPECT_FALSE(server.Receive(rank, "cmd=" + command + "\n")) << command;
    return Heard(rank);
  }
  std::string Secret(int rank) { return std::string(PmiLine(Ask(rank, "init").at(0))["secret"]); }

  PmiServer server;

 private:
  std::vector<std::vector<std::string>> heard_;
};

TEST(PmiServer, GreetsEachJobWithItsOwnSecret) {
  Served job(2);
  const std::string secret = job.Secret(0);
  EXPECT_THAT(secret, testing::MatchesRegex("[0-9a-f]{32}"));
  EXPECT_EQ(job.Secret(1), secret);
  job.Ask(0, "finalize");
  EXPECT_EQ(job.Secret(0), secret);
  EXPECT_NE(Served(1).Secret(0), secret);
}

TEST(PmiServer, AGetMayWaitForItsKey) {
  Served job(3);
  EXPECT_THAT(job.Ask(0, "get key=k"), ElementsAre(kRefused));
  EXPECT_THAT(job.Ask(0, "get key=k wait=1"), IsEmpty());
  EXPECT_THAT(job.Ask(1, "get key=k wait=1 rank=2"), IsEmpty());
  job.Ask(2, "put key=k value=v");
  EXPECT_FALSE(job.server.Ended(2));
  EXPECT_THAT(job.Heard(0), ElementsAre("cmd=get_result rc=0 value=v\n"));
  EXPECT_THAT(job.Heard(1), ElementsAre("cmd=get_result rc=0 value=v\n"));
  EXPECT_THAT(job.Ask(1, "get key=k wait=1 rank=2"), ElementsAre("cmd=get_result rc=0 value=v\n"));
}

TEST(PmiServer, AWaitingGetFailsWithTheRankThatItNames) {
  Served job(3);
  job.Ask(0, "listen");
  job.Ask(0, "get key=k wait=1 rank=2");
  EXPECT_FALSE(job.server.Ended(1));
  EXPECT_THAT(job.Heard(0), IsEmpty());
  job.server.Died(2, true);
  EXPECT_THAT(job.Heard(0), ElementsAre("cmd=notice ended=2\n", kRefused));
  for (const std::string rank : {"1", "2", "3", "-1"})
    EXPECT_THAT(job.Ask(0, "get key=k wait=1 rank=" + rank), ElementsAre(kRefused));
}

TEST(PmiServer, OnlyTheLeavingBarrierCountsRanksThatHaveExited) {
  Served job(4);
  job.Ask(0, "barrier_in leaving=1");
  job.Ask(1, "barrier_in leaving=1");
  job.server.Died(1, true);
  EXPECT_FALSE(job.server.Ended(2));
  EXPECT_THAT(job.Heard(0), IsEmpty());
  EXPECT_THAT(job.Ask(3, "barrier_in leaving=1"), ElementsAre(kReleased));
  EXPECT_THAT(job.Heard(0), ElementsAre(kReleased));

  EXPECT_THAT(job.Ask(0, "barrier_in leaving=1"), IsEmpty());
  EXPECT_FALSE(job.server.Ended(3));
  EXPECT_THAT(job.Heard(0), ElementsAre(kReleased));
  EXPECT_THAT(job.server.Receive(0, "cmd=barrier_in\n").value_or(Failure()).message,
              HasSubstr("without calling MPI_Init"));
}

TEST(PmiServer, TheTwoBarriersDoNotMix) {
  Served job(2);
  job.Ask(0, "barrier_in leaving=1");
  EXPECT_THAT(job.Ask(1, "barrier_in"), IsEmpty());
  EXPECT_THAT(job.Heard(0), IsEmpty());
}

TEST(PmiServer, TellsEachDeathOnceAndToLateListenersToo) {
  Served job(6);
  job.Ask(0, "listen");
  job.server.Died(2, true);
  job.server.Died(3, true);
  job.server.AnnounceDeaths();
  job.server.Died(4, true);
  job.server.Died(5, false);
  EXPECT_THAT(job.Ask(1, "listen"), ElementsAre("cmd=notice ended=2,3\n"));
  job.server.AnnounceDeaths();
  EXPECT_THAT(job.Heard(0), ElementsAre("cmd=notice ended=2,3\n", "cmd=notice ended=4\n"));
  EXPECT_THAT(job.Heard(1), ElementsAre("cmd=notice ended=4\n"));
}

TEST(PmiServer, SplitsALongListOfDeaths) {
  Served job(3000);
  for (int rank = 1; rank < 3000; ++rank) job.server.Died(rank, true);
  job.server.AnnounceDeaths();
  size_t told = 0;
  for (const std::string& line : job.Ask(0, "listen")) {
    EXPECT_LE(line.size(), kLongestPmiLine);
    told += std::vector<std::string>(absl::StrSplit(line, ',')).size();
  }
  EXPECT_EQ(told, 2999);
}

}  // namespace
}  // namespace ingot::run
