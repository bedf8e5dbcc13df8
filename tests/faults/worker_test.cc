// Two workers talk, with no launcher and no Runtime.
#include <numeric>

#include <gmock/gmock.h>

#include "tests/faults/cluster.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

// A send from rank 0, and a receive for it.
struct Transfer {
  Transfer(size_t ints, int tag) : out(ints), in(ints) {
    std::iota(out.begin(), out.end(), tag * 1000);
    const auto bytes = static_cast<int64_t>(ints * sizeof(int));
    send = {Buffer::OfBytes(out.data(), bytes), {0, 0, tag}};
    receive = {Buffer::OfBytes(in.data(), bytes), {0, 0, tag}, nullptr, 0};
  }
  void Start(Cluster& cluster, int to = 1) {
    cluster[0].Send(to, &send);
    cluster[to].Receive(&receive);
  }
  bool done() const { return send.done() && receive.done(); }

  std::vector<int> out, in;
  Request send{}, receive{};
};

TEST(Worker, MessagesOfEveryProtocolArrive) {
  Cluster cluster(2);
  for (const size_t ints : {0, 1, 500, 900, 20000}) {
    Transfer transfer(ints, 7);
    transfer.Start(cluster);
    ASSERT_TRUE(cluster.RunUntil([&] { return transfer.done(); })) << ints;
    EXPECT_EQ(transfer.in, transfer.out);
  }
}

TEST(Worker, FailsOverWithNothingLostOrReordered) {
  Cluster cluster(2);
  world->BreakAt(0, 1, 60);
  std::deque<Transfer> transfers;
  for (int i = 0; i < 50; ++i) {
    transfers.emplace_back(i % 5 == 0 ? 9000 : 200, i).receive.envelope.tag = MPI_ANY_TAG;
    transfers.back().Start(cluster);
  }
  ASSERT_TRUE(cluster.RunUntil([&] { return std::ranges::all_of(transfers, &Transfer::done); }));
  for (const Transfer& each : transfers) EXPECT_EQ(each.in, each.out);
  EXPECT_EQ(world->failovers, 2);
  EXPECT_THAT(cluster.rank(0).warnings, testing::Each(HasSubstr("carries on over tcp")));
}

TEST(Worker, WithNoTransportLeftWhatNeedsThePeerFails) {
  Cluster cluster(2, 1, {"INGOT_TRANSPORTS=verbs"});
  world->BreakAt(0, 1, 0);
  Transfer transfer(20000, 1);
  Request from_lost{transfer.receive.buffer, {0, 1, 0}, nullptr, 1};
  cluster[0].Send(1, &transfer.send);
  cluster[0].Receive(&from_lost);
  ASSERT_TRUE(cluster.RunUntil([&] { return transfer.send.done() && from_lost.done(); }));
  EXPECT_EQ(Recall(from_lost.failure).code, MPI_ERR_PROC_ABORTED);
  EXPECT_THAT(Recall(transfer.send.failure).message, HasSubstr("cannot talk to rank 1"));
}

TEST(Worker, ADoomedSendNeedsNoAnswerAndItsDataIsNeverTaken) {
  Cluster cluster(3);
  Transfer transfer(20000, 1);
  cluster[0].Send(1, &transfer.send);
  cluster[0].Close(transfer.send.envelope.context,
                   {.all = Remember({MPI_ERR_PROC_ABORTED, "rank 2 has ended"})});
  ASSERT_TRUE(cluster.RunUntil([&] { return cluster[0].Poll(), transfer.send.done(); }, {0}));
  std::ranges::fill(transfer.out, -1);
  cluster[1].Receive(&transfer.receive);
  ASSERT_TRUE(cluster.RunUntil([&] { return transfer.done(); }));
  EXPECT_EQ(Recall(transfer.receive.failure).code, MPI_ERR_PROC_ABORTED);
}

TEST(Worker, UnmatchedSendsStayWithTheSenderUntilOneIsWanted) {
  Cluster cluster(2, 1, {"INGOT_UNEXPECTED_LIMIT=0"});
  std::deque<Transfer> flood;
  for (int i = 0; i < 40000; ++i) cluster[0].Send(1, &flood.emplace_back(1, 0).send);
  EXPECT_FALSE(cluster.RunUntil(
      [&] {
        return cluster[1].Probe({0, 0, 1}, 0) != nullptr;
      },
      {0, 1}, 400'000));
  EXPECT_LT(cluster[1].unexpected().Some(SIZE_MAX).size(), 26000U);
  Transfer last(1, 1);
  last.Start(cluster);
  ASSERT_TRUE(cluster.RunUntil([&] { return last.done(); }));
  for (Transfer& each : flood) cluster[1].Receive(&each.receive);
  EXPECT_TRUE(cluster.RunUntil([&] { return flood.back().done(); }));
}

TEST(Worker, ThePeerTableGrows) {
  Cluster cluster(3, 1, {}, 2);
  const auto add = [&] {
    return cluster[0].AddPeer({.name = {9, 2}}, cluster.rank(2).router.address().Serialize());
  };
  const int stranger = add();
  EXPECT_EQ(stranger, 2);
  EXPECT_EQ(add(), stranger);
  Transfer transfer(5000, 3);
  transfer.Start(cluster, stranger);
  ASSERT_TRUE(cluster.RunUntil([&] { return transfer.done(); }, {0, 2}));
  EXPECT_EQ(transfer.in, transfer.out);
}

}  // namespace
}  // namespace ingot::test
