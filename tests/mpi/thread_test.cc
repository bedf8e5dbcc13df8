#include <chrono>
#include <thread>

#include "tests/mpi/support.h"

namespace ingot::test {
namespace {

class Threads : public testing::Test {
  void SetUp() override {
    int level = 0;
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE)
      GTEST_SKIP() << "needs --threads, and a build with --threads=multiple";
  }
};

TEST_F(Threads, EachHasItsOwnTrafficAndCollectives) {
  std::vector<std::jthread> threads;
  for (int tag = 0; tag < 4; ++tag) {
    MPI_Comm own;
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    threads.emplace_back([tag, own]() mutable {
      std::mt19937 random(tag);
      for (int round = 0; round < (light ? 10 : 150); ++round) {
        Guarded buffer(random() % (size_t{2} << random() % 17));
        Fill(buffer.bytes(), tag + round);
        MPI_Sendrecv_replace(buffer.data(), buffer.size(), MPI_BYTE, Next(), tag, Previous(), tag,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        ASSERT_TRUE(buffer.HoldsOnly(buffer.size(), tag + round));
        int sum = tag;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, own);
        ASSERT_EQ(sum, tag * SizeOf());
      }
      MPI_Comm_free(&own);
    });
  }
}

TEST_F(Threads, OneWakesOthersThatSleep) {
  std::vector<std::jthread> sleepers;
  sleepers.reserve(3);
  for (int tag = 0; tag < 3; ++tag) {
    sleepers.emplace_back([tag] {
      int got = -1;
      MPI_Recv(&got, 1, MPI_INT, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
      EXPECT_EQ(got, tag);
    });
  }
  for (int tag = 0; tag < 3; ++tag) {
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
    MPI_Ssend(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
  }
}

}  // namespace
}  // namespace ingot::test
