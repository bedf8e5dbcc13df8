#include "core/diagnostics/profile/summary.h"

#include <fstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"

namespace ingot::profile {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kSecond = 1'000'000'000;

// Each rank has run for ten seconds, four of them in one call.
std::vector<Part> MakeJob(int ranks, int per_node) {
  std::vector<Part> parts(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    Part& part = parts[rank];
    const int node = rank / per_node;
    part.facts = {.host_id = static_cast<uint64_t>(node),
                  .rank = rank,
                  .ranks = ranks,
                  .time = 10 * kSecond,
                  .mpi_time = 4 * kSecond,
                  .complete = 1};
    part.host = absl::StrCat("node", node);
    part.processors = {rank % per_node};
    part.sites = {{part.Name("MPI_Allreduce"), part.Name("solve"), 0, {100, 4 * kSecond, 800}}};
  }
  return parts;
}

TEST(Summary, BlameTravelsDownATreeOf4096Ranks) {
  constexpr int kLate = 1234;
  std::vector<Part> parts = MakeJob(4096, 64);
  for (int rank = 0; rank < 4096; ++rank) {
    const int distance = rank ^ kLate;
    if (distance != 0) parts[rank].waits = {{0, (distance & (distance - 1)) ^ kLate, 3 * kSecond}};
    for (int bit = 1; bit < 4096; bit *= 2)
      parts[rank].traffic.push_back(
          {rank ^ bit, parts[rank].Name(bit < 64 ? "shm" : "verbs"), 100, 800});
  }
  const Summary summary(std::move(parts));
  EXPECT_NEAR(summary.caused[kLate] / kSecond, 3 * 4095, 0.01);
  EXPECT_THAT(
      summary.findings,
      ElementsAre(
          "ranks spent 30% of the run waiting for rank 1234 in MPI_Allreduce, called from solve"));
  // The test in a browser takes it from here.
  if (const char* folder = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR"))
    std::ofstream(absl::StrCat(folder, "/report.html")) << ToReport(summary);
}

TEST(Summary, RanksThatWaitForEachOtherShareTheBlame) {
  std::vector<Part> parts = MakeJob(3, 3);
  for (int rank = 0; rank < 3; ++rank) parts[rank].waits = {{0, (rank + 1) % 3, 3 * kSecond}};
  const Summary summary(std::move(parts));
  EXPECT_THAT(summary.caused, testing::Each(testing::DoubleNear(3e9, 1)));
  EXPECT_THAT(summary.findings, IsEmpty());
}

TEST(Summary, TcpBetweenHostsIsAFindingOnlyWhereTheyHaveAdapters) {
  std::vector<Part> parts = MakeJob(2, 1);
  parts[1].traffic = {{0, parts[1].Name("tcp"), 1, 3 << 20}};
  EXPECT_THAT(Summary(parts).findings, IsEmpty());
  parts[0].facts.has_rdma = parts[1].facts.has_rdma = 1;
  EXPECT_THAT(Summary(parts).findings,
              ElementsAre(HasSubstr("3 MiB went over TCP between hosts that have RDMA adapters, "
                                    "most of all from rank 1 on node1")));
}

TEST(Summary, TheTraceAlignsAClockThatIsSecondsOff) {
  std::vector<Part> parts = MakeJob(2, 1);
  parts[1].facts.began = 5 * kSecond;
  parts[0].events = {{.start = 1000, .length = 1, .site = Part::Event::kSend, .peer = 1},
                     {.start = 9000, .length = 1, .site = Part::Event::kArrival, .peer = 1}};
  parts[1].events = {{.start = 3000, .length = 1, .site = Part::Event::kArrival, .peer = 0},
                     {.start = 7000, .length = 1, .site = Part::Event::kSend, .peer = 0}};
  const std::string trace = ToTrace(Summary(parts));
  EXPECT_THAT(trace, HasSubstr(R"("pid":1,"tid":1,"ts":3.000)"));
  EXPECT_THAT(trace, HasSubstr(R"("pid":0,"tid":0,"ts":9.000)"));
}

TEST(Summary, APartThatIsCutShortIsLeftOutAndMissed) {
  const Part part = MakeJob(2, 1)[1];
  const std::string bytes = part.Serialize();
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(Part::Parse(bytes.substr(0, size)));
  EXPECT_THAT(Summary({Part::Parse(bytes).value_or(Part())}).gaps,
              ElementsAre(HasSubstr("lacks 1 of 2 ranks")));
}

}  // namespace
}  // namespace ingot::profile
