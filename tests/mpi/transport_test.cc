// The suite that every transport must pass. It needs two ranks or more.
#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include "tests/mpi/support.h"

namespace ingot::test {
namespace {

void Nap() { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }

// Every limit of a ring, record or protocol is within a header's length of one of these.
std::vector<size_t> SizesAroundThresholds() {
  std::vector<size_t> sizes = {0, 6143, 6144, 6145};
  for (size_t power = 1; power <= (light ? 128U << 10 : 2U << 20); power *= 2) {
    for (const size_t below : {41, 40, 33, 32, 31, 25, 24, 23, 9, 8, 1, 0}) {
      if (power > below && (power <= 32768 || below <= 1)) sizes.push_back(power - below);
    }
    sizes.push_back(power + 1);
  }
  return sizes;
}

size_t RandomSize(std::mt19937& random) {
  return random() % (size_t{2} << random() % (light ? 17 : 20));
}

// All ranks send to the next at once. The receive is posted before the message comes, or after.
void PassOn(size_t size, uint64_t seed, bool expected, size_t room) {
  Guarded out(size, seed % 61);
  Guarded in(room, seed % 59);
  Fill(out.bytes(), seed + RankIn());
  MPI_Request send;
  MPI_Request receive;
  MPI_Status status;
  const auto post = [&] {
    MPI_Irecv(in.data(), in.size(), MPI_BYTE, Previous(), 7, MPI_COMM_WORLD, &receive);
  };
  if (expected) {
    post();
    MPI_Sendrecv(nullptr, 0, MPI_BYTE, Previous(), 8, nullptr, 0, MPI_BYTE, Next(), 8,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Isend(out.data(), out.size(), MPI_BYTE, Next(), 7, MPI_COMM_WORLD, &send);
  if (!expected) {
    MPI_Probe(Previous(), 7, MPI_COMM_WORLD, &status);
    ASSERT_EQ(CountOf(status), size);
    post();
  }
  ASSERT_EQ(MPI_Wait(&receive, &status), size > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  ASSERT_EQ(CountOf(status), std::min(size, room));
  ASSERT_TRUE(in.HoldsOnly(std::min(size, room), seed + Previous()));
}

// First, so that every pair connects from both ends at once.
TEST(Transport, EveryoneTalksToEveryoneThenToOneThenToAllAgain) {
  for (int round = 0; round < 2; ++round) {
    std::vector<int> in(SizeOf(), -1);
    std::vector<MPI_Request> requests;
    const int mine = RankIn() + round;
    for (int rank = 0; rank < SizeOf(); ++rank)
      MPI_Isend(&mine, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests.emplace_back());
    for (int rank = 0; rank < SizeOf(); ++rank)
      MPI_Irecv(&in[rank], 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests.emplace_back());
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    for (int rank = 0; rank < SizeOf(); ++rank) ASSERT_EQ(in[rank], rank + round);
    // Long enough for the silent rings to be set aside.
    for (int i = 0; i < 3; ++i, Nap()) PassOn(100, i, true, 100);
  }
}

TEST(Transport, SizesAcrossEveryThreshold) {
  uint64_t seed = 0;
  for (const size_t size : SizesAroundThresholds()) {
    for (const bool expected : {true, false}) PassOn(size, seed += 100, expected, size + 3);
  }
}

TEST(Transport, TruncationNeverWritesPastTheBuffer) {
  const ErrorsReturn errors_return;
  for (const size_t size : {1, 100, 5000, 20000, 300000}) {
    for (const size_t room : {size_t{0}, size / 2, size - 1}) {
      for (const bool expected : {true, false}) PassOn(size, size + room, expected, room);
    }
  }
}

TEST(Transport, RandomStreamsKeepTheirOrderAsRingsWrap) {
  constexpr int kWindow = 40;
  std::mt19937 random(2024);
  for (uint64_t round = 0; round < (light ? 4 : 30); ++round) {
    std::vector<Guarded> out;
    std::vector<Guarded> in;
    std::vector<MPI_Request> requests;
    out.reserve(kWindow);
    in.reserve(kWindow);
    for (int i = 0; i < kWindow; ++i) {
      const size_t size = RandomSize(random);
      Fill(out.emplace_back(size, random() % 64).bytes(), round * kWindow + i);
      in.emplace_back(size, random() % 64);
      (random() % 5 == 0 ? MPI_Issend : MPI_Isend)(out[i].data(), out[i].size(), MPI_BYTE, Next(),
                                                   i % 3, MPI_COMM_WORLD, &requests.emplace_back());
    }
    for (int i = 0; i < kWindow; ++i) {
      const int source = random() % 2 == 0 ? MPI_ANY_SOURCE : Previous();
      MPI_Irecv(in[i].data(), in[i].size(), MPI_BYTE, source,
                random() % 2 == 0 ? MPI_ANY_TAG : i % 3, MPI_COMM_WORLD, &requests.emplace_back());
    }
    MPI_Waitall(2 * kWindow, requests.data(), MPI_STATUSES_IGNORE);
    for (int i = 0; i < kWindow; ++i)
      ASSERT_TRUE(in[i].HoldsOnly(in[i].size(), round * kWindow + i)) << i;
  }
}

TEST(Transport, FullRingsAndSpentAllowancesLoseNothing) {
  const int messages = light ? 2500 : 30000;
  std::vector<int64_t> out(messages);
  std::iota(out.begin(), out.end(), 0);
  std::vector<MPI_Request> sends(messages);
  if (RankIn() == 0) Nap();
  for (int i = 0; i < messages; ++i)
    MPI_Isend(&out[i], 1, MPI_INT64_T, Next(), i, MPI_COMM_WORLD, &sends[i]);
  // In reverse, so that every message but the last waits unexpected.
  for (int i = messages - 1; i >= 0; --i) {
    int64_t got = -1;
    MPI_Recv(&got, 1, MPI_INT64_T, Previous(), i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ASSERT_EQ(got, i);
  }
  MPI_Waitall(messages, sends.data(), MPI_STATUSES_IGNORE);
}

// Most messages are small and meet their receives in order. The others must end such a run cleanly.
TEST(Transport, BurstsSurviveEveryKindOfInterruption) {
  constexpr int kWindow = 48;
  enum Oddity : uint8_t { kLarge, kTruncated, kAnyTag, kAnySource, kEarly, kOdds = 30 };
  const ErrorsReturn errors;
  std::mt19937 random(5);
  for (int round = 0; round < (light ? 10 : 300); ++round) {
    std::vector<size_t> sizes;
    std::vector<Guarded> in;
    std::vector<int> order;
    MPI_Request requests[kWindow];
    in.reserve(kWindow);
    size_t before = kAnyTag;
    for (int i = 0; i < kWindow; ++i) {
      const auto oddity = random() % kOdds;
      const size_t size =
          sizes.emplace_back(oddity == kLarge ? 33 + random() % 200 : random() % 33);
      Guarded& room = in.emplace_back(oddity == kTruncated ? size / 2 : size + random() % 300, i);
      MPI_Irecv(room.data(), room.size(), MPI_BYTE,
                oddity == kAnySource ? MPI_ANY_SOURCE : Previous(),
                oddity == kAnyTag ? MPI_ANY_TAG : i, MPI_COMM_WORLD, &requests[i]);
      order.push_back(i);
      // It overtakes the one before, unless that one's receive would take it.
      if (oddity == kEarly && before > kEarly) std::swap(order[i - 1], order[i]);
      before = oddity;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (const int i : order) {
      Guarded out(sizes[i]);
      Fill(out.bytes(), round + i);
      MPI_Send(out.data(), out.size(), MPI_BYTE, Next(), i, MPI_COMM_WORLD);
    }
    for (int i = 0; i < kWindow; ++i) {
      const size_t fits = std::min<size_t>(sizes[i], in[i].size());
      MPI_Status status;
      ASSERT_EQ(MPI_Wait(&requests[i], &status), fits < sizes[i] ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
      ASSERT_EQ(status.MPI_SOURCE, Previous());
      ASSERT_EQ(status.MPI_TAG, i);
      ASSERT_EQ(CountOf(status), fits);
      ASSERT_TRUE(in[i].HoldsOnly(fits, round + i));
    }
    // It gets a recycled request, which must not seem done.
    int sum = 0;
    MPI_Iallreduce(&round, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, requests);
    MPI_Waitall(1, requests, MPI_STATUSES_IGNORE);
    ASSERT_EQ(sum, round * SizeOf());
  }
}

TEST(Transport, WildcardsKeepEachSendersOrder) {
  const int messages = light ? 300 : 20000;
  if (RankIn() != 0) {
    for (int i = 0; i < messages; ++i) MPI_Send(&i, 1, MPI_INT, 0, i % 5, MPI_COMM_WORLD);
    return;
  }
  Nap();
  std::vector<int> next(SizeOf());
  for (int i = 0; i < messages * (SizeOf() - 1); ++i) {
    int got = -1;
    MPI_Status status;
    MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    ASSERT_EQ(got, next[status.MPI_SOURCE]++);
    ASSERT_EQ(status.MPI_TAG, got % 5);
  }
}

TEST(Transport, StridedTypesOnEitherSide) {
  for (const int count : {3, 3000, 60000}) {
    MPI_Datatype every_other;
    MPI_Type_vector(count, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    std::vector<int> out(size_t{2} * count);
    std::iota(out.begin(), out.end(), 0);
    for (const auto& [from, to] : {std::pair(2, 1), {1, 2}, {2, 2}}) {
      std::vector<int> in(out.size(), -1);
      std::vector<int> expected = in;
      for (size_t i = 0; i < out.size() / 2; ++i) expected[i * to] = out[i * from];
      MPI_Sendrecv(out.data(), from == 2 ? 1 : count, from == 2 ? every_other : MPI_INT, Next(), 0,
                   in.data(), to == 2 ? 1 : count, to == 2 ? every_other : MPI_INT, Previous(), 0,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      ASSERT_EQ(in, expected);
    }
    MPI_Type_free(&every_other);
  }
}

TEST(Transport, SynchronousSendWaitsForItsReceive) {
  MPI_Request send;
  MPI_Issend(nullptr, 0, MPI_BYTE, Next(), 0, MPI_COMM_WORLD, &send);
  MPI_Probe(Previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  int done = 1;
  MPI_Test(&send, &done, MPI_STATUS_IGNORE);
  EXPECT_EQ(done, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Recv(nullptr, 0, MPI_BYTE, Previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
}

TEST(Transport, MatchedProbeHidesItsMessage) {
  for (const size_t size : {10, 30000, 200000}) {
    Guarded out(size);
    Guarded in(size);
    Fill(out.bytes(), size);
    MPI_Request send;
    MPI_Isend(out.data(), out.size(), MPI_BYTE, Next(), 0, MPI_COMM_WORLD, &send);
    MPI_Message message;
    MPI_Mprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    int visible = 1;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &visible, MPI_STATUS_IGNORE);
    EXPECT_EQ(visible, 0);
    MPI_Mrecv(in.data(), in.size(), MPI_BYTE, &message, MPI_STATUS_IGNORE);
    EXPECT_TRUE(in.HoldsOnly(size, size));
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

TEST(Transport, CancelWithdrawsWhatIsNotMatched) {
  Guarded buffer(200000);
  MPI_Request requests[2];
  MPI_Irecv(nullptr, 0, MPI_BYTE, Previous(), 1, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(buffer.data(), buffer.size(), MPI_BYTE, Next(), 2, MPI_COMM_WORLD, &requests[1]);
  for (MPI_Request& request : requests) {
    MPI_Status status;
    int cancelled = 0;
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    EXPECT_EQ(cancelled, 1);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  int left = 1;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &left, MPI_STATUS_IGNORE);
  EXPECT_EQ(left, 0);
}

TEST(Transport, SleepersAreWoken) {
  for (int sleeper = 0; sleeper < 2; ++sleeper) {
    for (const size_t size : {8, 400000}) {
      if (RankIn() == sleeper) Nap();
      PassOn(size, size, true, size);
    }
  }
}

TEST(Huge, MessageOfTwoAndAHalfGibibytes) {
  std::vector<uint8_t> bytes(size_t{5} << 29);
  const auto count = static_cast<MPI_Count>(bytes.size());
  if (RankIn() == 0) {
    Fill(bytes, 1);
    MPI_Send_c(bytes.data(), count, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    return;
  }
  MPI_Status status;
  MPI_Recv(bytes.data(), static_cast<int>(count / 8), MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &status);
  MPI_Count got = 0;
  MPI_Get_count_c(&status, MPI_BYTE, &got);
  EXPECT_EQ(got, count);
  EXPECT_EQ(CountOf(status), MPI_UNDEFINED);
  EXPECT_TRUE(Holds(bytes, 1));
}

}  // namespace
}  // namespace ingot::test
