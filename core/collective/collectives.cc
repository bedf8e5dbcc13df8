#include "core/collective/collectives.h"

#include "core/collective/on_node/on_node.h"

namespace ingot::collective {
namespace {

// One message between the root and each other rank: `at_root` and `elsewhere` say which way.
using Motion = void (Schedule::*)(int, const Buffer&, Traffic);
void Star(Schedule& schedule, Blocks all, const Buffer& mine, int root, Motion at_root,
          Motion elsewhere) {
  const Communicator& comm = schedule.comm();
  const Traffic traffic = comm.inter() ? kBetweenGroups : kCollective;
  if (root == (comm.inter() ? MPI_ROOT : comm.rank)) {
    for (int rank = 0; rank < comm.remote->size(); ++rank) {
      if (rank != root) (schedule.*at_root)(rank, all(rank), traffic);
    }
  } else if (root != MPI_PROC_NULL) {
    (schedule.*elsewhere)(root, mine, traffic);
  }
  schedule.Fence();
}

bool SuitsATree(Communicator& comm, const Buffer& mine, const Buffer& all, int root) {
  return AlgorithmsOf(comm).forwards && comm.size >= kSmallestForwardingTeam &&
         (comm.rank == root ? all.bytes() / comm.size : mine.bytes()) <= kLargestTreeBlock;
}

// Below this many ranks, the root's loop over all is shorter than the tree's extra steps.
bool SuitsAVariedTree(const Schedule& schedule) {
  return schedule.blocking() && !schedule.comm().inter() && schedule.comm().size >= 16;
}

void GatherDirectly(Schedule& schedule, const Buffer& mine, Blocks all, int root) {
  if (!schedule.comm().inter() && schedule.comm().rank == root) schedule.Copy(mine, all(root));
  Star(schedule, all, mine, root, &Schedule::Receive, &Schedule::Send);
}

void ScatterDirectly(Schedule& schedule, Blocks all, const Buffer& mine, int root) {
  Star(schedule, all, mine, root, &Schedule::Send, &Schedule::Receive);
  if (!schedule.comm().inter() && schedule.comm().rank == root) schedule.Copy(all(root), mine);
}

// In place, what is sent is a copy.
template <class Exchange>
void WithCopyInPlace(Schedule& schedule, Blocks out, Blocks in, bool in_place, Exchange exchange) {
  if (!in_place) return exchange(out);
  const int ranks = schedule.comm().size;
  const Partition blocks = Partition::Of(ranks, [&](int rank) { return in(rank).bytes(); });
  const Buffer saved = schedule.TemporaryBytes(blocks.total());
  for (int rank = 0; rank < ranks; ++rank) schedule.Copy(in(rank), blocks.Block(saved, rank));
  exchange([&](int rank) { return blocks.Block(saved, rank); });
}

}  // namespace

void PlanBarrier(Schedule& schedule) { AlgorithmsOf(schedule.comm()).barrier(schedule); }

void PlanBroadcast(Schedule& schedule, const Buffer& buffer, int root) {
  schedule.DemandExactSizes();
  AlgorithmsOf(schedule.comm()).broadcast(schedule, buffer, root);
}

void PlanGather(Schedule& schedule, const Buffer& mine, const Buffer& all, int root) {
  if (SuitsATree(schedule.comm(), mine, all, root))
    return GatherByTree(Team(schedule), mine, all, root);
  GatherDirectly(schedule, mine, EvenBlocks(all, schedule.comm().remote->size()), root);
}

void PlanGatherv(Schedule& schedule, const Buffer& mine, Blocks all, int root) {
  SuitsAVariedTree(schedule) ? GathervByTree(Team(schedule), mine, all, root)
                             : GatherDirectly(schedule, mine, all, root);
}

void PlanScatter(Schedule& schedule, const Buffer& all, const Buffer& mine, int root) {
  if (SuitsATree(schedule.comm(), mine, all, root))
    return ScatterByTree(Team(schedule), all, mine, root);
  ScatterDirectly(schedule, EvenBlocks(all, schedule.comm().remote->size()), mine, root);
}

void PlanScatterv(Schedule& schedule, Blocks all, const Buffer& mine, int root) {
  SuitsAVariedTree(schedule) ? ScattervByTree(Team(schedule), all, mine, root)
                             : ScatterDirectly(schedule, all, mine, root);
}

void PlanAllgather(Schedule& schedule, const Buffer& mine, const Buffer& all) {
  const int64_t bytes = all.bytes();
  const Buffer whole = all.dense() ? all.Flat() : schedule.TemporaryBytes(bytes, all);
  AlgorithmsOf(schedule.comm())
      .allgather(schedule, mine, whole, Partition::Even(bytes, schedule.comm().remote->size()));
  if (!all.dense()) schedule.Copy(whole, all);
}

void PlanAllgatherv(Schedule& schedule, const Buffer& mine, Blocks all) {
  const int ranks = schedule.comm().remote->size();
  const Partition blocks = Partition::Of(ranks, [&](int rank) { return all(rank).bytes(); });
  // The program's own buffer serves if its blocks lie back to back.
  Buffer whole = Buffer::OfBytes(all(0).data(), blocks.total());
  bool direct = true;
  for (int rank = 0; rank < ranks; ++rank) {
    const Buffer block = all(rank);
    direct &=
        block.bytes() == 0 || (block.dense() && block.data() == blocks.Block(whole, rank).address);
    if (block.on_device()) whole.kind = block.kind;
  }
  if (!direct) whole = schedule.TemporaryBytes(blocks.total());
  AlgorithmsOf(schedule.comm()).allgather(schedule, mine, whole, blocks);
  for (int rank = 0; !direct && rank < ranks; ++rank)
    schedule.Copy(blocks.Block(whole, rank), all(rank));
}

void PlanAlltoall(Schedule& schedule, const Buffer& out, const Buffer& in, bool in_place) {
  const int ranks = schedule.comm().remote->size();
  const bool forwards = AlgorithmsOf(schedule.comm()).forwards && SuitsBruck(ranks, in);
  // The errors must not depend on whether the ranks share memory yet.
  schedule.DemandExactSizes(forwards);
  const auto landing = EvenBlocks(in, ranks);
  WithCopyInPlace(schedule, EvenBlocks(out, ranks), landing, in_place, [&](Blocks leaving) {
    if (in.bytes() <= ranks * kLargestSharedBlock && TryExchangeOnNode(schedule, leaving, landing))
      return;
    forwards ? ExchangeByBruck(Team(schedule), out, in)
             : ExchangePairwise(schedule, leaving, landing);
  });
}

void PlanAlltoallv(Schedule& schedule, Blocks out, Blocks in, bool in_place) {
  AlgorithmsOf(schedule.comm());
  WithCopyInPlace(schedule, out, in, in_place, [&](Blocks leaving) {
    if (!TryExchangeOnNode(schedule, leaving, in)) ExchangePairwise(schedule, leaving, in);
  });
}

void PlanNeighbours(Schedule& schedule, Blocks out, Blocks in) {
  const Communicator& comm = schedule.comm();
  const Topology& topology = *comm.topology;
  for (int i = 0; i < std::ssize(topology.destinations); ++i) {
    if (topology.destinations[i] != MPI_PROC_NULL) schedule.Send(topology.destinations[i], out(i));
  }
  for (int i = 0; i < std::ssize(topology.sources); ++i) {
    // On a grid, both neighbours in a dimension may be one rank. What it sends downwards, which
    // it does first, comes from above.
    const int slot = topology.kind == MPI_CART ? i ^ 1 : i;
    if (topology.sources[slot] != MPI_PROC_NULL) schedule.Receive(topology.sources[slot], in(slot));
  }
}

void PlanReduce(Schedule& schedule, const Buffer& in, const Buffer& out, int root) {
  AlgorithmsOf(schedule.comm()).reduce(schedule, in, out, root);
}

void PlanAllreduce(Schedule& schedule, const Buffer& in, const Buffer& out) {
  const Algorithms& algorithms = AlgorithmsOf(schedule.comm());
  if (!out.on_device() || out.bytes() > kLargestTreeBlock || schedule.comm().inter())
    return algorithms.allreduce(schedule, in, out);
  // One trip to the host and back, rather than one in each round.
  const Buffer on_host = schedule.Temporary(out.count, *out.type);
  schedule.Copy(in, on_host);
  algorithms.allreduce(schedule, on_host, on_host);
  schedule.Copy(on_host, out);
}

void PlanReduceScatter(Schedule& schedule, const Buffer& in, const Buffer& mine,
                       const Partition& blocks) {
  AlgorithmsOf(schedule.comm()).reduce_scatter(schedule, in, mine, blocks);
}

void PlanScan(Schedule& schedule, const Buffer& in, const Buffer& out, bool inclusive) {
  Scan(Team(schedule), in, out, inclusive);
}

}  // namespace ingot::collective
