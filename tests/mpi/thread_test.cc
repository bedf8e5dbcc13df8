// Threads, and the program's callbacks: both run while a call is under way.
#include <atomic>
#include <chrono>
#include <functional>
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

using Step = std::function<void()>;

std::atomic<bool> operation_ran;

// Rank 0 does `meanwhile` while another of its threads waits in `call`; then rank 1 does `answer`.
// That thread shows that it is waiting by running a reduction, which no other is in MPI to do.
void WhileBlocked(MPI_Comm pair, const Step& call, const Step& meanwhile, const Step& answer) {
  constexpr int kGoOn = 99;
  MPI_Comm own;
  MPI_Op notice;
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  const int operand = 0;
  int result = 0;
  MPI_Comm_dup(pair, &own);
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) { operation_ran = true; }, 1, &notice);
  operation_ran = false;
  if (RankIn() == 1) MPI_Recv(nullptr, 0, MPI_INT, 0, kGoOn, own, MPI_STATUS_IGNORE);
  MPI_Ireduce(&operand, &result, 1, MPI_INT, notice, 0, own, &requests[0]);
  if (RankIn() == 0) {
    MPI_Isend(nullptr, 0, MPI_INT, 1, kGoOn, own, &requests[1]);
    const std::jthread blocked(call);
    while (!operation_ran) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    meanwhile();
    MPI_Send(nullptr, 0, MPI_INT, 1, kGoOn, own);
  } else {
    MPI_Recv(nullptr, 0, MPI_INT, 0, kGoOn, own, MPI_STATUS_IGNORE);
    answer();
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Op_free(&notice);
  MPI_Comm_free(&own);
}

// Ranks 0 and 1, or else MPI_COMM_NULL.
MPI_Comm FirstPair() {
  MPI_Comm pair;
  MPI_Comm_split(MPI_COMM_WORLD, SizeOf() > 1 && RankIn() < 2 ? 0 : MPI_UNDEFINED, 0, &pair);
  return pair;
}

// Rank 0 frees the communicator and the type of its call, in which the items are every other int.
void FreeDuring(const std::function<void(int*, MPI_Datatype, MPI_Comm)>& call, int source) {
  constexpr int kItems = 20000;
  MPI_Comm pair = FirstPair();
  if (pair == MPI_COMM_NULL) return;
  std::vector<int> expected(4 * kItems);
  for (int i = 0; i < kItems; ++i) expected[2 * i] = i + 1;
  std::vector<int> items = RankIn() == source ? expected : std::vector<int>(expected.size());
  MPI_Datatype type;
  MPI_Type_vector(kItems, 1, 2, MPI_INT, &type);
  MPI_Type_commit(&type);
  std::vector<MPI_Datatype> successors;
  const Step take_part = [&items, &call, type, pair] { call(items.data(), type, pair); };
  const Step free_all = [&] {
    MPI_Type_free(&type);
    MPI_Comm_free(&pair);
    // One of these takes the memory of a type that is really gone.
    successors.resize(64);
    for (MPI_Datatype& each : successors) MPI_Type_vector(kItems, 1, 3, MPI_INT, &each);
  };
  WhileBlocked(pair, take_part, free_all, take_part);
  if (RankIn() == 1) free_all();
  for (MPI_Datatype& each : successors) MPI_Type_free(&each);
  EXPECT_TRUE(items == expected);
}

void Transfer(int source, int* items, MPI_Datatype type, MPI_Comm pair) {
  RankIn() == source ? MPI_Ssend(items, 1, type, 1 - source, 0, pair)
                     : MPI_Recv(items, 1, type, source, 0, pair, MPI_STATUS_IGNORE);
}

TEST_F(Threads, SendOutlivesItsHandles) { FreeDuring(std::bind_front(Transfer, 0), 0); }
TEST_F(Threads, ReceiveOutlivesItsHandles) { FreeDuring(std::bind_front(Transfer, 1), 1); }

TEST_F(Threads, BroadcastOutlivesItsHandles) {
  FreeDuring(
      [](int* items, MPI_Datatype type, MPI_Comm pair) { MPI_Bcast(items, 1, type, 1, pair); }, 1);
}

TEST_F(Threads, TwoEndOneExposure) {
  MPI_Comm pair = FirstPair();
  if (pair == MPI_COMM_NULL) return;
  const int other = 1 - RankIn();
  MPI_Group both;
  MPI_Group partner;
  MPI_Win win;
  MPI_Comm_group(pair, &both);
  MPI_Group_incl(both, 1, &other, &partner);
  MPI_Win_create(nullptr, 0, 1, MPI_INFO_NULL, pair, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  if (RankIn() == 0) MPI_Win_post(partner, 0, win);
  // The second may come too late, and find no epoch.
  int late = MPI_SUCCESS;
  std::jthread second;
  WhileBlocked(
      pair, [&] { EXPECT_EQ(MPI_Win_wait(win), MPI_SUCCESS); },
      [&] {
        second = std::jthread([&] { late = MPI_Win_wait(win); });
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      },
      [&] {
        MPI_Win_start(partner, 0, win);
        MPI_Win_complete(win);
      });
  second = {};
  EXPECT_TRUE(late == MPI_SUCCESS || late == MPI_ERR_RMA_SYNC);
  MPI_Win_free(&win);
  MPI_Group_free(&partner);
  MPI_Group_free(&both);
  MPI_Comm_free(&pair);
}

// A communicator with an attribute whose callbacks do as the test says.
struct Annotated {
  Annotated() {
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_create_keyval(
        [](MPI_Comm, int, void* self, void* in, void* out, int* keep) -> int {
          static_cast<Annotated*>(self)->on_copy();
          *static_cast<void**>(out) = in;
          *keep = 1;
          return MPI_SUCCESS;
        },
        [](MPI_Comm, int, void*, void* self) -> int {
          auto& own = *static_cast<Annotated*>(self);
          if (own.deletions++ == 0) own.on_first_delete();
          return MPI_SUCCESS;
        },
        &key, this);
    MPI_Comm_set_attr(comm, key, this);
  }
  Annotated(const Annotated&) = delete;
  ~Annotated() {
    MPI_Comm_free(&comm);
    if (key != MPI_KEYVAL_INVALID) MPI_Comm_free_keyval(&key);
  }

  MPI_Comm comm;
  int key;
  int deletions = 0;
  Step on_copy = [] {};
  Step on_first_delete = [] {};
};

void* AttributeOf(MPI_Comm comm, int key) {
  void* value = nullptr;
  int found = 0;
  MPI_Comm_get_attr(comm, key, &value, &found);
  return found != 0 ? value : nullptr;
}

TEST_F(Threads, TwoDeleteAnAttributeOnce) {
  Annotated own;
  own.on_first_delete = [&] { std::thread(MPI_Comm_delete_attr, own.comm, own.key).join(); };
  MPI_Comm_delete_attr(own.comm, own.key);
  EXPECT_EQ(own.deletions, 1);
}

TEST(Callbacks, AValueSetDuringDeletionStays) {
  Annotated own;
  int successor = 0;
  own.on_first_delete = [&] { MPI_Comm_set_attr(own.comm, own.key, &successor); };
  MPI_Comm_delete_attr(own.comm, own.key);
  EXPECT_EQ(own.deletions, 1);
  EXPECT_EQ(AttributeOf(own.comm, own.key), &successor);
}

TEST(Callbacks, AKeyvalOutlastsTheCopyThatFreesIt) {
  Annotated own;
  own.on_copy = [&] {
    MPI_Comm_delete_attr(own.comm, own.key);
    MPI_Comm_free_keyval(&own.key);
  };
  MPI_Comm copy;
  MPI_Comm_dup(own.comm, &copy);
  MPI_Comm_free(&copy);
  EXPECT_EQ(own.deletions, 2);
}

TEST(Callbacks, AnAttributeDeletedDuringCopyingIsNotCopied) {
  Annotated own;
  int later = 0;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &later, nullptr);
  MPI_Comm_set_attr(own.comm, later, &own);
  own.on_copy = [&] { MPI_Comm_delete_attr(own.comm, later); };
  MPI_Comm copy;
  MPI_Comm_dup(own.comm, &copy);
  EXPECT_EQ(AttributeOf(copy, later), nullptr);
  MPI_Comm_free(&copy);
  MPI_Comm_free_keyval(&later);
}

struct Thrown {};

TEST(Callbacks, AnAttributeSurvivesAnException) {
  Annotated own;
  own.on_copy = own.on_first_delete = [] { throw Thrown(); };
  MPI_Comm copy;
  EXPECT_THROW(MPI_Comm_dup(own.comm, &copy), Thrown);
  EXPECT_THROW(MPI_Comm_delete_attr(own.comm, own.key), Thrown);
  EXPECT_EQ(AttributeOf(own.comm, own.key), &own);
  MPI_Comm_delete_attr(own.comm, own.key);
  EXPECT_EQ(AttributeOf(own.comm, own.key), nullptr);
}

bool sum_throws;
bool sum_threw;

void SumOrThrow(void* in, void* inout, int* count, MPI_Datatype*) {
  sum_threw = sum_throws;
  if (sum_throws) throw Thrown();
  for (int i = 0; i < *count; ++i) static_cast<int*>(inout)[i] += static_cast<int*>(in)[i];
}

// The operation throws on the first rank, a middle one, the last, and none. A rank on which it does
// gets the exception; any other gets an error, or else the sum of `terms` ones.
void ThrowAmid(int terms, const std::function<int(const int*, int*, int, MPI_Op)>& reduce) {
  const ErrorsReturn errors_return;
  MPI_Op op;
  MPI_Op_create(SumOrThrow, 1, &op);
  for (const int count : {1, light ? 5000 : 40000}) {
    for (const int thrower : {0, SizeOf() / 2, SizeOf() - 1, -1}) {
      const std::vector<int> ones(count * SizeOf(), 1);
      std::vector<int> sums(count);
      sum_throws = RankIn() == thrower;
      sum_threw = false;
      try {
        const int code = reduce(ones.data(), sums.data(), count, op);
        EXPECT_FALSE(sum_threw);
        EXPECT_TRUE(code == MPI_SUCCESS ? terms == 0 || sums == std::vector<int>(count, terms)
                                        : thrower >= 0)
            << "code " << code << " for " << count << " items, with rank " << thrower
            << " throwing";
      } catch (const Thrown&) {
        EXPECT_TRUE(sum_threw);
      }
    }
  }
  MPI_Op_free(&op);
}

TEST(Callbacks, AnOperationThrowsInReduce) {
  ThrowAmid(RankIn() == 0 ? SizeOf() : 0, [](const int* in, int* out, int count, MPI_Op op) {
    return MPI_Reduce(in, out, count, MPI_INT, op, 0, MPI_COMM_WORLD);
  });
}

TEST(Callbacks, AnOperationThrowsInScan) {
  ThrowAmid(RankIn() + 1, [](const int* in, int* out, int count, MPI_Op op) {
    return MPI_Scan(in, out, count, MPI_INT, op, MPI_COMM_WORLD);
  });
}

TEST(Callbacks, AnOperationThrowsInReduceScatter) {
  ThrowAmid(SizeOf(), [](const int* in, int* out, int count, MPI_Op op) {
    return MPI_Reduce_scatter_block(in, out, count, MPI_INT, op, MPI_COMM_WORLD);
  });
}

TEST(Callbacks, AnOperationThrowsInAllreduce) {
  ThrowAmid(SizeOf(), [](const int* in, int* out, int count, MPI_Op op) {
    return MPI_Allreduce(in, out, count, MPI_INT, op, MPI_COMM_WORLD);
  });
}

// The exception belongs to the request, not to the call that happens to run the operation.
TEST(Callbacks, AnOperationThrowsInTheBackground) {
  ThrowAmid(SizeOf(), [](const int* in, int* out, int count, MPI_Op op) {
    MPI_Request request;
    EXPECT_NO_THROW({
      MPI_Iallreduce(in, out, count, MPI_INT, op, MPI_COMM_WORLD, &request);
      EXPECT_EQ(MPI_Barrier(MPI_COMM_WORLD), MPI_SUCCESS);
    });
    return count == 1 ? MPI_Wait(&request, MPI_STATUS_IGNORE)
                      : MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
  });
}

}  // namespace
}  // namespace ingot::test
