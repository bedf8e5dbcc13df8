// Plans each MPI collective on a schedule's communicator, with the algorithms that are chosen for
// it.
//
// An operation in place passes the same buffer, or the same block of it, as input and output.
// Roots are as in MPI. An argument that MPI ignores on this rank is never looked at.
#pragma once

#include "core/collective/selection.h"

namespace ingot::collective {

void PlanBarrier(Schedule& schedule);
void PlanBroadcast(Schedule& schedule, const Buffer& buffer, int root);

// In the plain forms, `all` has an equal block for each rank of the remote group.
void PlanGather(Schedule& schedule, const Buffer& mine, const Buffer& all, int root);
void PlanGatherv(Schedule& schedule, const Buffer& mine, Blocks all, int root);
void PlanScatter(Schedule& schedule, const Buffer& all, const Buffer& mine, int root);
void PlanScatterv(Schedule& schedule, Blocks all, const Buffer& mine, int root);
void PlanAllgather(Schedule& schedule, const Buffer& mine, const Buffer& all);
void PlanAllgatherv(Schedule& schedule, const Buffer& mine, Blocks all);
void PlanAlltoall(Schedule& schedule, const Buffer& out, const Buffer& in, bool in_place);
void PlanAlltoallv(Schedule& schedule, Blocks out, Blocks in, bool in_place);
// The blocks are those of the topology's destinations and sources.
void PlanNeighbours(Schedule& schedule, Blocks out, Blocks in);

// These need the schedule's reduction to be set.
void PlanReduce(Schedule& schedule, const Buffer& in, const Buffer& out, int root);
void PlanAllreduce(Schedule& schedule, const Buffer& in, const Buffer& out);
void PlanReduceScatter(Schedule& schedule, const Buffer& in, const Buffer& mine,
                       const Partition& blocks);
void PlanScan(Schedule& schedule, const Buffer& in, const Buffer& out, bool inclusive);

// Rank 0 of each group of an intercommunicator gives `out`, and all get the other's as `in`.
void PlanSwap(Schedule& schedule, const Buffer& out, const Buffer& in);

// The blocks of a buffer that is cut evenly. A Blocks that refers to it must not outlive it.
inline auto EvenBlocks(const Buffer& all, int blocks) {
  return [all, items = blocks == 0 ? 0 : all.count / blocks](int i) {
    return all.Slice(i * items, items);
  };
}

}  // namespace ingot::collective
