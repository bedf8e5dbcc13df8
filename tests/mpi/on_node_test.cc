// Blocking collectives once the ranks of a node share memory, and the trees for varied blocks. The
// non-blocking forms always use messages, so they say what each result must be, to the bit.
#include <cmath>
#include <numeric>
#include <thread>

#include "tests/mpi/support.h"

namespace ingot::test {
namespace {

class OnNode : public testing::Test {
 protected:
  OnNode() {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    std::vector<double> some(5000);
    for (int i = 0; i < 64; ++i)
      MPI_Allreduce(MPI_IN_PLACE, some.data(), 5000, MPI_DOUBLE, MPI_SUM, comm_);
  }
  ~OnNode() override { MPI_Comm_free(&comm_); }

  // Their sum depends on the order in which they are added.
  std::vector<float> Numbers(size_t count) {
    std::vector<float> numbers(count);
    for (float& each : numbers)
      each = std::ldexp(static_cast<float>(random_() % 2001) - 1000.F,
                        static_cast<int>(random_() % 24)) /
             7;
    return numbers;
  }

  // Runs both forms on a copy of `initial`.
  template <class Blocking, class Nonblocking>
  static void ExpectSame(const std::vector<float>& initial, Blocking blocking, Nonblocking later) {
    std::vector<float> got = initial;
    std::vector<float> expected = initial;
    MPI_Request request = MPI_REQUEST_NULL;
    EXPECT_EQ(blocking(got.data()), MPI_SUCCESS);
    later(expected.data(), &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_TRUE(got == expected) << initial.size() << " items";
  }

  // A block for each rank, with gaps between them.
  struct Varied {
    template <class CountOf>
    explicit Varied(CountOf count_of) {
      for (int rank = 0; rank < SizeOf(); ++rank) {
        offsets.push_back(total + rank % 2);
        total += rank % 2 + counts.emplace_back(count_of(rank));
      }
    }
    std::vector<int> counts;
    std::vector<int> offsets;
    int total = 0;
  };

  MPI_Comm comm_ = MPI_COMM_NULL;
  const int rank_ = RankIn();
  const int size_ = SizeOf();
  std::mt19937 random_{static_cast<unsigned>(rank_)};
};

#define EXPECT_FORMS_AGREE(initial, Blocking, Nonblocking, ...)                \
  ExpectSame(                                                                  \
      initial, [&](float* out) { return MPI_##Blocking(__VA_ARGS__, comm_); }, \
      [&](float* out, MPI_Request* request) { MPI_##Nonblocking(__VA_ARGS__, comm_, request); })

TEST_F(OnNode, ReductionsHaveTheBitsThatMessagesGive) {
  for (const int count : {0, 1, 268, 269, 3000, 9000, 140001}) {
    const std::vector<float> in = Numbers(count);
    const std::vector<float> other = Numbers(count);
    EXPECT_FORMS_AGREE(other, Allreduce, Iallreduce, in.data(), out, count, MPI_FLOAT, MPI_SUM);
    EXPECT_FORMS_AGREE(in, Allreduce, Iallreduce, MPI_IN_PLACE, out, count, MPI_FLOAT, MPI_SUM);
    for (const int root : {0, size_ - 1}) {
      EXPECT_FORMS_AGREE(other, Reduce, Ireduce, in.data(), out, count, MPI_FLOAT, MPI_SUM, root);
      EXPECT_FORMS_AGREE(in, Reduce, Ireduce, rank_ == root ? MPI_IN_PLACE : in.data(), out, count,
                         MPI_FLOAT, MPI_SUM, root);
    }
    const Varied cut([&](int rank) { return rank % 3 * (count / 2 / size_); });
    EXPECT_FORMS_AGREE(other, Reduce_scatter, Ireduce_scatter, in.data(), out, cut.counts.data(),
                       MPI_FLOAT, MPI_SUM);
    EXPECT_FORMS_AGREE(in, Reduce_scatter, Ireduce_scatter, MPI_IN_PLACE, out, cut.counts.data(),
                       MPI_FLOAT, MPI_SUM);
  }
}

TEST_F(OnNode, PairsKeepTheirPadding) {
  struct Pair {
    double value;
    int rank;
    int padding;
  };
  for (const int count : {1, 20000}) {
    std::vector<Pair> pairs(count);
    for (int i = 0; i < count; ++i) pairs[i] = {rank_ == i % size_ ? -1.0 : 1.0, rank_, ~rank_};
    MPI_Allreduce(MPI_IN_PLACE, pairs.data(), count, MPI_DOUBLE_INT, MPI_MINLOC, comm_);
    int wrong = 0;
    for (int i = 0; i < count; ++i)
      wrong += int{pairs[i].rank != i % size_ || pairs[i].padding != ~rank_};
    EXPECT_EQ(wrong, 0);
  }
}

TEST_F(OnNode, MovesDataOfAnyLayout) {
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_FLOAT, 0, 2 * sizeof(float), &spaced);
  MPI_Type_commit(&spaced);
  MPI_Datatype type = rank_ % 2 == 0 ? spaced : MPI_FLOAT;
  for (const int count : {0, 1, 50, 1500, 300000 / size_}) {
    const Varied cut([&](int rank) { return rank % 3 * count / 2; });
    const Varied mutual([&](int rank) { return (rank + rank_) % 4 * count / 3; });
    const std::vector<float> in = Numbers(size_t{2} * (count + 1) * size_);
    const std::vector<float> other = Numbers(in.size());
    const int* counts = cut.counts.data();
    const int* offsets = cut.offsets.data();
    const int root = count % size_;
    EXPECT_FORMS_AGREE(in, Bcast, Ibcast, out, count * size_, type, root);
    EXPECT_FORMS_AGREE(other, Allgather, Iallgather, in.data(), count, type, out, count, MPI_FLOAT);
    EXPECT_FORMS_AGREE(in, Allgatherv, Iallgatherv, MPI_IN_PLACE, 0, type, out, counts, offsets,
                       type);
    EXPECT_FORMS_AGREE(other, Alltoall, Ialltoall, in.data(), count, MPI_FLOAT, out, count, type);
    EXPECT_FORMS_AGREE(in, Alltoallv, Ialltoallv, MPI_IN_PLACE, nullptr, nullptr, type, out,
                       mutual.counts.data(), mutual.offsets.data(), type);
    EXPECT_FORMS_AGREE(other, Gatherv, Igatherv, in.data(), counts[rank_], type, out, counts,
                       offsets, type, root);
    EXPECT_FORMS_AGREE(other, Scatterv, Iscatterv, in.data(), counts, offsets, type, out,
                       counts[rank_], type, root);
  }
  MPI_Type_free(&spaced);
}

TEST_F(OnNode, AGatherTakesShortBlocksAndRefusesLongOnes) {
  const Varied room([](int) { return 100; });
  const std::vector<float> in(200, 1);
  std::vector<float> out(room.total);
  const auto gather = [&](int count) {
    return MPI_Gatherv(in.data(), count, MPI_FLOAT, out.data(), room.counts.data(),
                       room.offsets.data(), MPI_FLOAT, 0, comm_);
  };
  EXPECT_EQ(gather(3), MPI_SUCCESS);
  EXPECT_EQ(std::reduce(out.begin(), out.end()), rank_ == 0 ? 3 * size_ : 0);
  const int result = gather(rank_ == size_ - 1 ? 101 : 3);
  EXPECT_EQ(result != MPI_SUCCESS, rank_ == 0);
}

TEST_F(OnNode, CountsThatDisagreeAreAnErrorAndLeaveItUsable) {
  std::vector<int> numbers(3, 1);
  int failed = int{MPI_Allreduce(MPI_IN_PLACE, numbers.data(), rank_ == 0 ? 3 : 2, MPI_INT, MPI_SUM,
                                 comm_) != MPI_SUCCESS};
  EXPECT_EQ(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, comm_), MPI_SUCCESS);
  EXPECT_EQ(failed, size_ > 1);
}

TEST_F(OnNode, ALateRankWakesThoseThatSleep) {
  for (const int late : {0, size_ / 2, size_ - 1}) {
    if (rank_ == late) std::this_thread::sleep_for(std::chrono::milliseconds(15));
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm_);
    EXPECT_EQ(sum, size_);
  }
}

}  // namespace
}  // namespace ingot::test
