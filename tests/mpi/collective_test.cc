// Each collective against its definition, at sizes on both sides of each choice of algorithm.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/mpi/support.h"

namespace ingot::test {
namespace {

using Values = std::vector<uint64_t>;

Values Contribution(int rank, size_t count) {
  Values values(count);
  Fill({reinterpret_cast<uint8_t*>(values.data()), count * 8}, rank);
  return values;
}

Values Part(const Values& values, size_t first, size_t count) {
  return {values.data() + first, values.data() + first + count};
}

// Composes the maps x -> a x + b that the halves of each value stand for: not commutative.
uint64_t Compose(uint64_t f, uint64_t g) {
  const uint32_t a = (f >> 32) | 1;
  const uint32_t c = (g >> 32) | 1;
  return uint64_t{a * c} << 32 | (c * static_cast<uint32_t>(f) + static_cast<uint32_t>(g));
}

void ComposeAll(void* in, void* inout, int* count, MPI_Datatype*) {
  auto* right = static_cast<uint64_t*>(inout);
  std::transform(right, right + *count, static_cast<uint64_t*>(in), right,
                 [](uint64_t g, uint64_t f) { return Compose(f, g); });
}

class Collective : public testing::Test {
 protected:
  Collective() { MPI_Op_create(ComposeAll, 0, &compose_); }
  ~Collective() override { MPI_Op_free(&compose_); }

  template <class Check>
  void ForEachCase(Check check) {
    for (const int count : {0, 1, 7, 300, 5003, 80021}) {
      for (const bool in_place : {false, true}) {
        if (light && count > 10000) continue;
        SCOPED_TRACE(testing::Message() << "count " << count << ", in place " << in_place);
        root_ = (root_ + 2) % size_;
        check(count, in_place);
      }
    }
  }

  template <class Check>
  void ForEachReduction(Check check) {
    for (MPI_Op op : {MPI_SUM, compose_})
      ForEachCase([&](int count, bool in_place) { check(count, in_place, op); });
  }

  static Values Reduced(int ranks, size_t count, MPI_Op op) {
    Values result = Contribution(0, count);
    for (int rank = 1; rank < ranks; ++rank) {
      const Values next = Contribution(rank, count);
      for (size_t i = 0; i < count; ++i)
        result[i] = op == MPI_SUM ? result[i] + next[i] : Compose(result[i], next[i]);
    }
    return result;
  }

  Values Concatenated(size_t count, size_t first = 0) const {
    Values all;
    for (int rank = 0; rank < size_; ++rank)
      std::ranges::copy(Part(Contribution(rank, first + count), first, count),
                        std::back_inserter(all));
    return all;
  }

  // Blocks of different sizes, some empty, in reverse order and with gaps.
  struct Uneven {
    Uneven(int count, int size, int shift) : counts(size), places(size) {
      for (int rank = size - 1; rank >= 0; --rank) {
        counts[rank] = count * ((rank + shift) % 3) / 2;
        places[rank] = std::exchange(total, total + counts[rank] + 1);
      }
    }
    // `block(rank)` at each rank's place, and zero in the gaps.
    template <class Block>
    Values Holding(Block block) const {
      Values all(total);
      for (size_t rank = 0; rank < counts.size(); ++rank)
        std::ranges::copy(block(rank), all.begin() + places[rank]);
      return all;
    }

    std::vector<int> counts;
    std::vector<int> places;
    int total = 0;
  };

  MPI_Datatype type_ = MPI_UINT64_T;
  MPI_Comm world_ = MPI_COMM_WORLD;
  int rank_ = RankIn();
  int size_ = SizeOf();
  int root_ = 0;
  MPI_Op compose_{};
};

TEST_F(Collective, BarrierHoldsEveryoneBack) {
  MPI_Request barrier;
  int done = 0;
  if (rank_ != size_ - 1) {
    MPI_Ibarrier(world_, &barrier);
    for (int i = 0; i < 100 && done == 0; ++i) MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    MPI_Send(&done, 1, MPI_INT, size_ - 1, 0, world_);
  } else {
    for (int i = 0; i < rank_ && done == 0; ++i)
      MPI_Recv(&done, 1, MPI_INT, i, 0, world_, MPI_STATUS_IGNORE);
    MPI_Ibarrier(world_, &barrier);
  }
  EXPECT_EQ(done, 0);
  MPI_Wait(&barrier, MPI_STATUS_IGNORE);
}

TEST_F(Collective, BcastWithDifferentTypesOnDifferentRanks) {
  ForEachCase([&](int count, bool odd_ranks_stride) {
    const size_t stride = odd_ranks_stride && rank_ % 2 == 1 ? 2 : 1;
    const Values sent = Contribution(root_, count);
    Values expected(count * stride);
    for (int i = 0; i < count; ++i) expected[i * stride] = sent[i];
    Values buffer = rank_ == root_ ? expected : Values(expected.size());
    MPI_Datatype layout;
    MPI_Type_vector(count, 1, static_cast<int>(stride), type_, &layout);
    MPI_Type_commit(&layout);
    MPI_Request request;
    MPI_Ibcast(buffer.data(), 1, layout, root_, world_, &request);
    MPI_Type_free(&layout);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ASSERT_EQ(buffer, expected);
  });
}

TEST_F(Collective, GatherScatterAndAllgather) {
  ForEachCase([&](int count, bool in_place) {
    const Values mine = Contribution(rank_, count);
    const Values expected = Concatenated(count);
    const bool here = in_place && rank_ == root_;
    Values start(expected.size());
    if (in_place) std::ranges::copy(mine, start.data() + rank_ * mine.size());
    Values all = start;
    MPI_Gather(here ? MPI_IN_PLACE : mine.data(), count, type_, all.data(), count, type_, root_,
               world_);
    ASSERT_EQ(all, rank_ == root_ ? expected : start);
    Values back = here ? mine : Values(count);
    MPI_Scatter(all.data(), count, type_, here ? MPI_IN_PLACE : back.data(), count, type_, root_,
                world_);
    ASSERT_EQ(back, mine);
    MPI_Allgather(in_place ? MPI_IN_PLACE : mine.data(), count, type_, start.data(), count, type_,
                  world_);
    ASSERT_EQ(start, expected);
  });
}

TEST_F(Collective, GathervScattervAndAllgatherv) {
  ForEachCase([&](int count, bool in_place) {
    const Uneven blocks(count, size_, 1);
    const int own = blocks.counts[rank_];
    const Values mine = Contribution(rank_, own);
    const Values expected =
        blocks.Holding([&](int rank) { return Contribution(rank, blocks.counts[rank]); });
    Values start =
        blocks.Holding([&](int rank) { return in_place && rank == rank_ ? mine : Values(); });
    const bool here = in_place && rank_ == root_;
    Values all = start;
    MPI_Gatherv(here ? MPI_IN_PLACE : mine.data(), own, type_, all.data(), blocks.counts.data(),
                blocks.places.data(), type_, root_, world_);
    ASSERT_EQ(all, rank_ == root_ ? expected : start);
    Values back = here ? mine : Values(own);
    MPI_Scatterv(all.data(), blocks.counts.data(), blocks.places.data(), type_,
                 here ? MPI_IN_PLACE : back.data(), own, type_, root_, world_);
    ASSERT_EQ(back, mine);
    MPI_Allgatherv(in_place ? MPI_IN_PLACE : mine.data(), own, type_, start.data(),
                   blocks.counts.data(), blocks.places.data(), type_, world_);
    ASSERT_EQ(start, expected);
  });
}

TEST_F(Collective, Alltoall) {
  ForEachCase([&](int count, bool in_place) {
    const Values out = Contribution(rank_, static_cast<size_t>(count) * size_);
    Values in = in_place ? out : Values(out.size());
    MPI_Alltoall(in_place ? MPI_IN_PLACE : out.data(), count, type_, in.data(), count, type_,
                 world_);
    ASSERT_EQ(in, Concatenated(count, static_cast<size_t>(count) * rank_));
  });
}

TEST_F(Collective, AlltoallvAndAlltoallw) {
  ForEachCase([&](int count, bool in_place) {
    const Uneven blocks(count, size_, rank_);
    const Values out =
        blocks.Holding([&](int to) { return Contribution(rank_ * 100 + to, blocks.counts[to]); });
    Values in = in_place ? out : Values(out.size());
    const int* counts = blocks.counts.data();
    MPI_Alltoallv(in_place ? MPI_IN_PLACE : out.data(), counts, blocks.places.data(), type_,
                  in.data(), counts, blocks.places.data(), type_, world_);
    ASSERT_EQ(in, blocks.Holding([&](int from) {
      return Contribution(from * 100 + rank_, blocks.counts[from]);
    }));
    std::vector<int> bytes = blocks.places;
    for (int& place : bytes) place *= 8;
    const std::vector<MPI_Datatype> types(size_, type_);
    Values back(out.size());
    MPI_Alltoallw(in.data(), counts, bytes.data(), types.data(), back.data(), counts, bytes.data(),
                  types.data(), world_);
    ASSERT_EQ(back, out);
  });
}

TEST_F(Collective, ReduceAndAllreduce) {
  ForEachReduction([&](int count, bool in_place, MPI_Op op) {
    const Values mine = Contribution(rank_, count);
    const Values start = in_place ? mine : Values(count);
    const Values expected = Reduced(size_, count, op);
    Values result = start;
    MPI_Reduce(in_place && rank_ == root_ ? MPI_IN_PLACE : mine.data(), result.data(), count, type_,
               op, root_, world_);
    ASSERT_EQ(result, rank_ == root_ ? expected : start);
    result = start;
    MPI_Allreduce(in_place ? MPI_IN_PLACE : mine.data(), result.data(), count, type_, op, world_);
    ASSERT_EQ(result, expected);
  });
}

TEST_F(Collective, ReduceScatter) {
  ForEachReduction([&](int count, bool in_place, MPI_Op op) {
    const std::vector<int> counts = Uneven(count / 2 + 2, size_, 2).counts;
    const int total = std::reduce(counts.begin(), counts.end());
    const Values mine = Contribution(rank_, total);
    Values result = in_place ? mine : Values(total);
    MPI_Reduce_scatter(in_place ? MPI_IN_PLACE : mine.data(), result.data(), counts.data(), type_,
                       op, world_);
    ASSERT_EQ(Part(result, 0, counts[rank_]),
              Part(Reduced(size_, total, op), std::reduce(counts.begin(), counts.begin() + rank_),
                   counts[rank_]));
  });
}

TEST_F(Collective, ScanAndExscan) {
  ForEachReduction([&](int count, bool in_place, MPI_Op op) {
    const Values mine = Contribution(rank_, count);
    const Values start = in_place ? mine : Values(count);
    Values result = start;
    MPI_Scan(in_place ? MPI_IN_PLACE : mine.data(), result.data(), count, type_, op, world_);
    ASSERT_EQ(result, Reduced(rank_ + 1, count, op));
    result = start;
    MPI_Exscan(in_place ? MPI_IN_PLACE : mine.data(), result.data(), count, type_, op, world_);
    ASSERT_EQ(result, rank_ == 0 ? start : Reduced(rank_, count, op));
  });
}

TEST_F(Collective, FloatingSumsHaveTheSameBitsEverywhereAndEveryTime) {
  for (const int count : {5, 20000}) {
    std::vector<double> terms(count);
    for (int i = 0; i < count; ++i)
      terms[i] = std::sin(rank_ * 7 + i) * std::pow(10, (rank_ + i) % 17);
    std::vector<double> first(count);
    MPI_Allreduce(terms.data(), first.data(), count, MPI_DOUBLE, MPI_SUM, world_);
    MPI_Bcast(first.data(), count, MPI_DOUBLE, size_ - 1, world_);
    std::vector<double> again(count);
    MPI_Request request;
    MPI_Allreduce_init(terms.data(), again.data(), count, MPI_DOUBLE, MPI_SUM, world_,
                       MPI_INFO_NULL, &request);
    for (int round = 0; round < 5; ++round) {
      std::ranges::fill(again, 0);
      MPI_Start(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      ASSERT_EQ(again, first);
    }
    MPI_Request_free(&request);
  }
}

// Odd ranks describe the data by a derived type, which takes them through a schedule.
TEST_F(Collective, RanksMayTakeDifferentPaths) {
  MPI_Datatype derived;
  MPI_Type_contiguous(1, MPI_DOUBLE, &derived);
  MPI_Type_commit(&derived);
  MPI_Datatype type = RankIn() % 2 == 0 ? MPI_DOUBLE : derived;
  for (int root = 0; root < size_; ++root) {
    for (const int count : {1, 1, 5, 1024}) {
      std::vector<double> values(count, 1.0 / (RankIn() + 3));
      std::vector<double> sums(count);
      MPI_Allreduce(values.data(), sums.data(), count, derived, MPI_SUM, MPI_COMM_WORLD);
      MPI_Allreduce(MPI_IN_PLACE, values.data(), count, type, MPI_SUM, MPI_COMM_WORLD);
      ASSERT_EQ(values, sums);
      std::ranges::fill(values, RankIn());
      MPI_Bcast(values.data(), count, type, root, MPI_COMM_WORLD);
      ASSERT_EQ(values, std::vector<double>(count, root));
      values.assign(size_t{1} * count * size_, RankIn());
      sums.resize(values.size());
      MPI_Alltoall(values.data(), count, type, sums.data(), count, type, MPI_COMM_WORLD);
      for (size_t i = 0; i < sums.size(); ++i) ASSERT_EQ(sums[i], i / count);
    }
  }
  MPI_Type_free(&derived);
}

TEST_F(Collective, ManyInFlightCompleteInAnyOrder) {
  constexpr int kAtOnce = 20;
  std::vector<int> sums(kAtOnce);
  std::vector<MPI_Request> requests(kAtOnce);
  for (int i = 0; i < kAtOnce; ++i)
    MPI_Iallreduce(MPI_IN_PLACE, &(sums[i] = i), 1, MPI_INT, MPI_SUM, world_, &requests[i]);
  for (int i = 0; i < kAtOnce; ++i) MPI_Wait(&requests[(i + rank_) % kAtOnce], MPI_STATUS_IGNORE);
  for (int i = 0; i < kAtOnce; ++i) EXPECT_EQ(sums[i], i * size_);
}

TEST_F(Collective, PersistentOnesStartInAnyOrder) {
  const int terms[] = {1, 100};
  int sums[2] = {};
  MPI_Request requests[2];
  for (int i = 0; i < 2; ++i)
    MPI_Allreduce_init(&terms[i], &sums[i], 1, MPI_INT, MPI_SUM, world_, MPI_INFO_NULL,
                       &requests[i]);
  for (int i = 0; i < 2; ++i) MPI_Start(&requests[(i + rank_) % 2]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  EXPECT_EQ(sums[0], size_);
  EXPECT_EQ(sums[1], 100 * size_);
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST_F(Collective, PredefinedOperations) {
  const std::tuple<MPI_Op, int> cases[] = {
      {MPI_SUM, 3},  {MPI_PROD, -18}, {MPI_MIN, -3}, {MPI_MAX, 6}, {MPI_BAND, 4},
      {MPI_BOR, -1}, {MPI_BXOR, -5},  {MPI_LAND, 1}, {MPI_LOR, 1}, {MPI_LXOR, 0}};
  for (const auto& [op, expected] : cases) {
    const int16_t left = 6;
    int16_t right = -3;
    MPI_Reduce_local(&left, &right, 1, MPI_INT16_T, op);
    EXPECT_EQ(right, expected);
  }
  struct {
    double value;
    int index;
  } located[2] = {{rank_ % 2 * 1.5, rank_}, {-1.0 * rank_, rank_}};
  MPI_Allreduce(MPI_IN_PLACE, located, 2, MPI_DOUBLE_INT, MPI_MINLOC, world_);
  EXPECT_EQ(located[0].index, 0);
  EXPECT_EQ(located[1].index, size_ - 1);
}

}  // namespace
}  // namespace ingot::test
