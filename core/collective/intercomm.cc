// Collectives between the two groups of an intercommunicator, by way of each one's rank 0.
#include "core/collective/collectives.h"

namespace ingot::collective {
namespace {

void BroadcastLocally(Schedule& schedule, const Buffer& buffer) {
  schedule.comm().local_algorithms->broadcast(schedule, buffer, 0);
}

// Rank 0 of the local group gets the result.
Buffer ReduceToLeader(Schedule& schedule, const Buffer& in) {
  const Buffer result = schedule.comm().rank == 0 ? schedule.TemporaryLike(in) : in;
  schedule.comm().local_algorithms->reduce(schedule, in, result, 0);
  return result;
}

void SendAcross(Schedule& schedule, int to, const Buffer& buffer) {
  schedule.Send(to, buffer, kBetweenGroups);
}

void ReceiveAcross(Schedule& schedule, int from, const Buffer& buffer) {
  schedule.Receive(from, buffer, kBetweenGroups);
}

void BarrierAcross(Schedule& schedule) {
  // The reduction says only that the other group has arrived.
  BarrierByAllreduce(schedule);
  BarrierByDissemination(Team(schedule));
}

void BroadcastAcross(Schedule& schedule, const Buffer& buffer, int root) {
  if (root == MPI_ROOT) SendAcross(schedule, 0, buffer);
  if (root >= 0 && schedule.comm().rank == 0) ReceiveAcross(schedule, root, buffer);
  schedule.Fence();
  if (root >= 0) BroadcastLocally(schedule, buffer);
}

void ReduceAcross(Schedule& schedule, const Buffer& in, const Buffer& out, int root) {
  if (root == MPI_ROOT) ReceiveAcross(schedule, 0, out);
  if (root < 0) return;
  const Buffer result = ReduceToLeader(schedule, in);
  if (schedule.comm().rank == 0) SendAcross(schedule, root, result);
}

void AllreduceAcross(Schedule& schedule, const Buffer& in, const Buffer& out) {
  PlanSwap(schedule, ReduceToLeader(schedule, in), out);
}

void ReduceScatterAcross(Schedule& schedule, const Buffer& in, const Buffer& mine,
                         const Partition& blocks) {
  const Buffer theirs = schedule.TemporaryLike(in);
  AllreduceAcross(schedule, in, theirs);
  schedule.Copy(blocks.Block(theirs, schedule.comm().rank), mine);
}

void AllgatherAcross(Schedule& schedule, const Buffer& mine, const Buffer& whole,
                     const Partition& blocks) {
  const Communicator& comm = schedule.comm();
  for (int rank = 0; comm.rank == 0 && rank < comm.remote->size(); ++rank)
    ReceiveAcross(schedule, rank, blocks.Block(whole, rank));
  SendAcross(schedule, 0, mine);
  schedule.Fence();
  BroadcastLocally(schedule, whole);
}

}  // namespace

constexpr Algorithms kInter = {.barrier = BarrierAcross,
                               .broadcast = BroadcastAcross,
                               .reduce = ReduceAcross,
                               .allreduce = AllreduceAcross,
                               .reduce_scatter = ReduceScatterAcross,
                               .allgather = AllgatherAcross};

void PlanSwap(Schedule& schedule, const Buffer& out, const Buffer& in) {
  AlgorithmsOf(schedule.comm());
  if (schedule.comm().rank == 0) {
    ReceiveAcross(schedule, 0, in);
    SendAcross(schedule, 0, out);
    schedule.Fence();
  }
  BroadcastLocally(schedule, in);
}

}  // namespace ingot::collective
