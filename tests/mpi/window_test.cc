// One-sided communication, on each kind of window.
#include <algorithm>
#include <numeric>

#include "tests/mpi/random_type.h"

namespace ingot::test {
namespace {

constexpr int kWindowInts = 1 << 17;

class OneSided : public testing::TestWithParam<int> {
 protected:
  OneSided() : own_(kWindowInts), origins_(SizeOf()) {
    constexpr MPI_Aint kBytes = kWindowInts * sizeof(int);
    base_ = own_.data();
    if (GetParam() == MPI_WIN_FLAVOR_CREATE) {
      MPI_Win_create(base_, kBytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win_);
    } else if (GetParam() == MPI_WIN_FLAVOR_ALLOCATE) {
      MPI_Win_allocate(kBytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&base_), &win_);
      std::fill_n(base_, kWindowInts, 0);
    } else {
      MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win_);
      MPI_Win_attach(win_, base_, kBytes);
      MPI_Get_address(base_, &origins_[RankIn()]);
    }
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, origins_.data(), 1, MPI_AINT, MPI_COMM_WORLD);
  }
  ~OneSided() override { MPI_Win_free(&win_); }

  MPI_Aint At(int rank, int index = 0) const { return origins_[rank] + MPI_Aint{index} * 4; }
  std::span<uint8_t> Own(size_t bytes) { return {reinterpret_cast<uint8_t*>(base_), bytes}; }

  int* base_;
  MPI_Win win_ = MPI_WIN_NULL;

 private:
  std::vector<int> own_;
  std::vector<MPI_Aint> origins_;
};

INSTANTIATE_TEST_SUITE_P(Transport, OneSided,
                         testing::Values(MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                                         MPI_WIN_FLAVOR_DYNAMIC));

TEST_P(OneSided, PutAndGetOfEverySizeBetweenFences) {
  for (const int bytes : {1, 8, 1920, 1921, 5000, 70001, 5001, 4 * kWindowInts}) {
    Guarded out(bytes, 3);
    Guarded back(bytes, 1);
    Fill(out.bytes(), RankIn() + bytes);
    MPI_Win_fence(0, win_);
    MPI_Put(out.data(), bytes, MPI_BYTE, Next(), At(Next()), bytes, MPI_BYTE, win_);
    MPI_Win_fence(0, win_);
    ASSERT_TRUE(Holds(Own(bytes), Previous() + bytes));
    MPI_Get(back.data(), bytes, MPI_BYTE, Next(), At(Next()), bytes, MPI_BYTE, win_);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win_);
    ASSERT_TRUE(back.HoldsOnly(bytes, RankIn() + bytes));
  }
}

TEST_P(OneSided, AccumulatesIntoRandomTypesWithPostAndStart) {
  MPI_Group world;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  for (int seed = 0; seed < (light ? 5 : 30); ++seed) {
    std::mt19937 random(seed);
    const RandomType type(random, seed % 4);
    const int count =
        1 + static_cast<int>(random() % std::min<int64_t>(40, 9000 / type.extent + 1));
    std::vector<int> addends(size_t{1} * count * type.size());
    std::iota(addends.begin(), addends.end(), 1);
    std::vector<int> expected(base_, base_ + kWindowInts);
    for (const int addend : addends) expected[type.PlaceOf(addend - 1)] += addend * SizeOf();
    MPI_Win_post(world, 0, win_);
    MPI_Win_start(world, 0, win_);
    for (int rank = 0; rank < SizeOf(); ++rank) {
      MPI_Accumulate(addends.data(), count * type.size(), MPI_INT, rank, At(rank), count,
                     type.handle, MPI_SUM, win_);
    }
    MPI_Win_complete(win_);
    MPI_Win_wait(win_);
    ASSERT_TRUE(std::equal(expected.begin(), expected.end(), base_)) << "seed " << seed;
  }
  MPI_Group_free(&world);
}

TEST_P(OneSided, ExclusiveLocksLoseNoUpdate) {
  const int rounds = light ? 5 : 50;
  std::vector<int> values(1000);
  for (int round = 0; round < rounds; ++round) {
    const int count = round % 2 == 0 ? 1 : 1000;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win_);
    MPI_Request request;
    MPI_Rget(values.data(), count, MPI_INT, 0, At(0), count, MPI_INT, win_, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ++values[0];
    MPI_Put(values.data(), count, MPI_INT, 0, At(0), count, MPI_INT, win_);
    MPI_Win_unlock(0, win_);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(*base_, RankIn() == 0 ? rounds * SizeOf() : 0);
}

TEST_P(OneSided, AtomicsGiveEachTicketOnce) {
  constexpr int kEach = 20;
  std::vector<int> tickets(size_t{kEach} * SizeOf());
  const int one = 1;
  const int zero = 0;
  const int claim = RankIn() + 1;
  int holder = -1;
  MPI_Win_lock_all(0, win_);
  for (int i = 0; i < kEach; ++i)
    MPI_Fetch_and_op(&one, &tickets[RankIn() * kEach + i], MPI_INT, 0, At(0), MPI_SUM, win_);
  MPI_Compare_and_swap(&claim, &zero, &holder, MPI_INT, 0, At(0, 1), win_);
  MPI_Win_unlock_all(win_);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, tickets.data(), kEach, MPI_INT, MPI_COMM_WORLD);
  std::ranges::sort(tickets);
  for (int i = 0; i < std::ssize(tickets); ++i) ASSERT_EQ(tickets[i], i);
  int winners = holder == 0 ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(winners, 1);
}

TEST_P(OneSided, MistakesTouchNothing) {
  MPI_Win_set_errhandler(win_, MPI_ERRORS_RETURN);
  const int pair[] = {1, 2};
  EXPECT_EQ(MPI_Put(pair, 2, MPI_INT, Next(), At(Next()), 2, MPI_INT, win_), MPI_ERR_RMA_SYNC);
  EXPECT_EQ(MPI_Win_unlock(Next(), win_), MPI_ERR_RMA_SYNC);
  MPI_Win_lock(MPI_LOCK_SHARED, Next(), 0, win_);
  // Only the target knows what is attached to a dynamic window.
  const int put = MPI_Put(pair, 2, MPI_INT, Next(), At(Next(), kWindowInts - 1), 2, MPI_INT, win_);
  EXPECT_EQ(std::max(put, MPI_Win_unlock(Next(), win_)), MPI_ERR_RMA_RANGE);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(std::count(base_, base_ + kWindowInts, 0), kWindowInts);
}

TEST(SharedWindow, IsOneArrayOnANode) {
  MPI_Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int* own = nullptr;
  MPI_Win win;
  MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, node, static_cast<void*>(&own), &win);
  *own = RankIn(node);
  MPI_Win_fence(0, win);
  int* first = nullptr;
  MPI_Aint bytes = 0;
  int unit = 0;
  MPI_Win_shared_query(win, 0, &bytes, &unit, static_cast<void*>(&first));
  for (int rank = 0; rank < SizeOf(node); ++rank) EXPECT_EQ(first[rank], rank);
  MPI_Win_free(&win);

  MPI_Win_allocate_shared(0, 1, MPI_INFO_NULL, node, static_cast<void*>(&own), &win);
  MPI_Win_shared_query(win, 0, &bytes, &unit, static_cast<void*>(&first));
  EXPECT_EQ(first, nullptr);
  MPI_Win_free(&win);

  MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN);
  EXPECT_EQ(MPI_Win_allocate_shared(MPI_Aint{1} << 46, 1, MPI_INFO_NULL, node,
                                    static_cast<void*>(&own), &win),
            MPI_ERR_NO_MEM);
  MPI_Comm_free(&node);
}

}  // namespace
}  // namespace ingot::test
