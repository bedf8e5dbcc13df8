#include "core/collective/collectives.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"

namespace ingot::collective {
namespace {

// Trees and Bruck's exchange forward each block several times, which pays only for small ones.
constexpr int64_t kLargestTreeBlock = 2048;
constexpr int64_t kLargestBruckBlock = 256;
constexpr int kSmallestForwardingTeam = 8;

const Hierarchy& HierarchyOf(Communicator& comm) {
  if (comm.hierarchy) return *comm.hierarchy;
  Hierarchy found;
  absl::flat_hash_map<int, int> place_of_node;
  for (int rank = 0; rank < comm.size; ++rank) {
    const int node = comm.engine.nodes().NodeOf(comm.group->JobRank(rank));
    const auto [entry, is_new] = place_of_node.try_emplace(node, found.leaders.size());
    if (is_new) found.leaders.push_back(rank);
    found.node_of.push_back(entry->second);
  }
  for (int rank = 0; rank < comm.size; ++rank) {
    if (found.node_of[rank] == found.node_of[comm.rank]) found.neighbours.push_back(rank);
  }
  const bool flat = found.leaders.size() == 1 || std::ssize(found.leaders) == comm.size;
  comm.flat = flat && !comm.inter() && comm.size > 1;
  return comm.hierarchy.emplace(flat ? Hierarchy() : std::move(found));
}

// The local group as a team on each node, and a team of one leader from each. Data then crosses
// the network once per node. `root` leads its own node.
class Levels {
 public:
  static bool ApplyTo(Schedule& schedule) { return !HierarchyOf(schedule.comm()).leaders.empty(); }

  Levels(Schedule& schedule, int root)
      : schedule_(schedule),
        nodes_(HierarchyOf(schedule.comm())),
        leaders_(nodes_.leaders),
        root_node_(nodes_.node_of[root]) {
    leaders_[root_node_] = root;
  }

  bool leads() const { return leaders_[own_node()] == schedule_.comm().rank; }
  Team Node() const { return {schedule_, nodes_.neighbours, PlaceOnNode(schedule_.comm().rank)}; }
  int leader() const { return PlaceOnNode(leaders_[own_node()]); }
  Team Leaders() const { return {schedule_, leaders_, own_node()}; }
  int root() const { return root_node_; }

 private:
  int own_node() const { return nodes_.node_of[schedule_.comm().rank]; }
  int PlaceOnNode(int rank) const {
    return static_cast<int>(std::ranges::lower_bound(nodes_.neighbours, rank) -
                            nodes_.neighbours.begin());
  }

  Schedule& schedule_;
  const Hierarchy& nodes_;
  std::vector<int> leaders_;
  int root_node_;
};

void LocalBroadcast(Schedule& schedule, const Buffer& buffer, int root) {
  if (!Levels::ApplyTo(schedule)) return Broadcast(Team(schedule), buffer, root);
  const Levels levels(schedule, root);
  if (levels.leads()) Broadcast(levels.Leaders(), buffer, levels.root());
  Broadcast(levels.Node(), buffer, levels.leader());
}

void LocalReduce(Schedule& schedule, const Buffer& in, const Buffer& out, int root) {
  if (!schedule.commutative() || !Levels::ApplyTo(schedule))
    return Reduce(Team(schedule), in, out, root);
  const Levels levels(schedule, root);
  const Buffer partial =
      levels.leads() && schedule.comm().rank != root ? schedule.TemporaryLike(in) : out;
  Reduce(levels.Node(), in, partial, levels.leader());
  if (levels.leads()) Reduce(levels.Leaders(), partial, partial, levels.root());
}

// Rank 0 of the local group gets the result.
Buffer ReduceToLeader(Schedule& schedule, const Buffer& in) {
  const Buffer result = schedule.comm().rank == 0 ? schedule.TemporaryLike(in) : in;
  LocalReduce(schedule, in, result, 0);
  return result;
}

void SendAcross(Schedule& schedule, int to, const Buffer& buffer) {
  schedule.Send(schedule.comm().remote->JobRank(to), buffer, kBetweenGroups);
}

void ReceiveAcross(Schedule& schedule, int from, const Buffer& buffer) {
  schedule.Receive(schedule.comm().remote->JobRank(from), buffer, kBetweenGroups);
}

void SwapLeaders(Schedule& schedule, const Buffer& out, const Buffer& in) {
  if (schedule.comm().rank != 0) return;
  ReceiveAcross(schedule, 0, in);
  SendAcross(schedule, 0, out);
  schedule.Fence();
}

// One message between the root and each other rank: `at_root` and `elsewhere` say which way.
using Motion = void (Schedule::*)(int, const Buffer&, Traffic);
void Star(Schedule& schedule, Blocks all, const Buffer& mine, int root, Motion at_root,
          Motion elsewhere) {
  const Communicator& comm = schedule.comm();
  const Traffic traffic = comm.inter() ? kBetweenGroups : kCollective;
  if (root == (comm.inter() ? MPI_ROOT : comm.rank)) {
    for (int rank = 0; rank < comm.remote->size(); ++rank) {
      if (rank != root) (schedule.*at_root)(comm.remote->JobRank(rank), all(rank), traffic);
    }
  } else if (root != MPI_PROC_NULL) {
    (schedule.*elsewhere)(comm.remote->JobRank(root), mine, traffic);
  }
  schedule.Fence();
}

bool SuitsATree(const Communicator& comm, const Buffer& mine, const Buffer& all, int root) {
  return !comm.inter() && comm.size >= kSmallestForwardingTeam &&
         (comm.rank == root ? all.bytes() / comm.size : mine.bytes()) <= kLargestTreeBlock;
}

// Gathers the packed blocks of the remote group into `whole`, everywhere.
void AllgatherPacked(Schedule& schedule, const Buffer& mine, const Buffer& whole,
                     const Partition& blocks) {
  const Communicator& comm = schedule.comm();
  if (!comm.inter()) {
    const Buffer own = blocks.Block(whole, comm.rank);
    if (!mine.dense() || mine.data() != own.address) schedule.Copy(mine, own);
    return AllgatherBlocks(Team(schedule), whole, blocks);
  }
  for (int rank = 0; comm.rank == 0 && rank < comm.remote->size(); ++rank)
    ReceiveAcross(schedule, rank, blocks.Block(whole, rank));
  SendAcross(schedule, 0, mine);
  schedule.Fence();
  LocalBroadcast(schedule, whole, 0);
}

}  // namespace

void PlanSwap(Schedule& schedule, const Buffer& out, const Buffer& in) {
  SwapLeaders(schedule, out, in);
  LocalBroadcast(schedule, in, 0);
}

void PlanBarrier(Schedule& schedule) {
  if (!schedule.comm().inter() && !Levels::ApplyTo(schedule)) return Synchronise(Team(schedule));
  // No rank can have the result of a reduction before all have contributed.
  const Buffer token = schedule.TemporaryBytes(1);
  *token.address = std::byte{0};
  schedule.SetReduction({FindKernel(MPI_BOR, *token.type)});
  PlanAllreduce(schedule, token, schedule.TemporaryLike(token));
  // Across groups, that says only that the other group has arrived.
  if (schedule.comm().inter()) Synchronise(Team(schedule));
}

void PlanBroadcast(Schedule& schedule, const Buffer& buffer, int root) {
  schedule.DemandExactSizes();
  if (!schedule.comm().inter()) return LocalBroadcast(schedule, buffer, root);
  if (root == MPI_ROOT) SendAcross(schedule, 0, buffer);
  if (root >= 0 && schedule.comm().rank == 0) ReceiveAcross(schedule, root, buffer);
  schedule.Fence();
  if (root >= 0) LocalBroadcast(schedule, buffer, 0);
}

void PlanGather(Schedule& schedule, const Buffer& mine, const Buffer& all, int root) {
  if (SuitsATree(schedule.comm(), mine, all, root))
    return GatherByTree(Team(schedule), mine, all, root);
  PlanGatherv(schedule, mine, EvenBlocks(all, schedule.comm().remote->size()), root);
}

void PlanGatherv(Schedule& schedule, const Buffer& mine, Blocks all, int root) {
  if (!schedule.comm().inter() && schedule.comm().rank == root) schedule.Copy(mine, all(root));
  Star(schedule, all, mine, root, &Schedule::Receive, &Schedule::Send);
}

void PlanScatter(Schedule& schedule, const Buffer& all, const Buffer& mine, int root) {
  if (SuitsATree(schedule.comm(), mine, all, root))
    return ScatterByTree(Team(schedule), all, mine, root);
  PlanScatterv(schedule, EvenBlocks(all, schedule.comm().remote->size()), mine, root);
}

void PlanScatterv(Schedule& schedule, Blocks all, const Buffer& mine, int root) {
  Star(schedule, all, mine, root, &Schedule::Send, &Schedule::Receive);
  if (!schedule.comm().inter() && schedule.comm().rank == root) schedule.Copy(all(root), mine);
}

void PlanAllgather(Schedule& schedule, const Buffer& mine, const Buffer& all) {
  const int64_t bytes = all.bytes();
  const Buffer whole = all.dense() ? all.Flat() : schedule.TemporaryBytes(bytes, all);
  AllgatherPacked(schedule, mine, whole, Partition::Even(bytes, schedule.comm().remote->size()));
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
  AllgatherPacked(schedule, mine, whole, blocks);
  for (int rank = 0; !direct && rank < ranks; ++rank)
    schedule.Copy(blocks.Block(whole, rank), all(rank));
}

void PlanAlltoall(Schedule& schedule, const Buffer& out, const Buffer& in, bool in_place) {
  const Communicator& comm = schedule.comm();
  const int ranks = comm.remote->size();
  if (!comm.inter() && ranks >= kSmallestForwardingTeam && in.bytes() > 0 &&
      in.bytes() / ranks <= kLargestBruckBlock) {
    return ExchangeByBruck(Team(schedule), out, in);
  }
  PlanAlltoallv(schedule, EvenBlocks(out, ranks), EvenBlocks(in, ranks), in_place);
}

void PlanAlltoallv(Schedule& schedule, Blocks out, Blocks in, bool in_place) {
  if (!in_place) return ExchangePairwise(schedule, out, in);
  const int ranks = schedule.comm().size;
  const Partition blocks = Partition::Of(ranks, [&](int rank) { return in(rank).bytes(); });
  const Buffer saved = schedule.TemporaryBytes(blocks.total());
  for (int rank = 0; rank < ranks; ++rank) schedule.Copy(in(rank), blocks.Block(saved, rank));
  ExchangePairwise(
      schedule, [&](int rank) { return blocks.Block(saved, rank); }, in);
}

void PlanNeighbours(Schedule& schedule, Blocks out, Blocks in) {
  const Communicator& comm = schedule.comm();
  const Topology& topology = *comm.topology;
  for (int i = 0; i < std::ssize(topology.sources); ++i) {
    // On a grid, both neighbours in a dimension may be one rank. What it sends downwards, which
    // it does first, comes from above.
    const int slot = topology.kind == MPI_CART ? i ^ 1 : i;
    if (topology.sources[slot] != MPI_PROC_NULL)
      schedule.Receive(comm.group->JobRank(topology.sources[slot]), in(slot));
  }
  for (int i = 0; i < std::ssize(topology.destinations); ++i) {
    if (topology.destinations[i] != MPI_PROC_NULL)
      schedule.Send(comm.group->JobRank(topology.destinations[i]), out(i));
  }
}

void PlanReduce(Schedule& schedule, const Buffer& in, const Buffer& out, int root) {
  if (!schedule.comm().inter()) return LocalReduce(schedule, in, out, root);
  if (root == MPI_ROOT) ReceiveAcross(schedule, 0, out);
  if (root < 0) return;
  const Buffer result = ReduceToLeader(schedule, in);
  if (schedule.comm().rank == 0) SendAcross(schedule, root, result);
}

void PlanAllreduce(Schedule& schedule, const Buffer& in, const Buffer& out) {
  if (schedule.comm().inter()) return PlanSwap(schedule, ReduceToLeader(schedule, in), out);
  // One trip to the host and back, rather than one in each round.
  if (out.on_device() && out.bytes() <= kLargestTreeBlock) {
    const Buffer on_host = schedule.Temporary(out.count, *out.type);
    schedule.Copy(in, on_host);
    PlanAllreduce(schedule, on_host, on_host);
    return schedule.Copy(on_host, out);
  }
  if (!schedule.commutative() || !Levels::ApplyTo(schedule))
    return Allreduce(Team(schedule), in, out);
  const Levels levels(schedule, 0);
  Reduce(levels.Node(), in, out, levels.leader());
  if (levels.leads()) Allreduce(levels.Leaders(), out, out);
  Broadcast(levels.Node(), out, levels.leader());
}

void PlanReduceScatter(Schedule& schedule, const Buffer& in, const Buffer& mine,
                       const Partition& blocks) {
  if (!schedule.comm().inter()) return ReduceScatter(Team(schedule), in, mine, blocks);
  const Buffer theirs = schedule.TemporaryLike(in);
  PlanSwap(schedule, ReduceToLeader(schedule, in), theirs);
  schedule.Copy(blocks.Block(theirs, schedule.comm().rank), mine);
}

void PlanScan(Schedule& schedule, const Buffer& in, const Buffer& out, bool inclusive) {
  Scan(Team(schedule), in, out, inclusive);
}

}  // namespace ingot::collective
