// Collectives that run within each node, and among one leader from each.
#include <algorithm>

#include "core/collective/on_node/on_node.h"
#include "core/collective/selection.h"

namespace ingot::collective {
namespace {

// The local group as a team on each node, and a team of one leader from each. Data then crosses
// the network once per node. `root` leads its own node.
class Levels {
 public:
  Levels(Schedule& schedule, int root)
      : schedule_(schedule),
        nodes_(schedule.comm().hierarchy),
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

void BroadcastByNodes(Schedule& schedule, const Buffer& buffer, int root) {
  const Levels levels(schedule, root);
  if (levels.leads()) Broadcast(levels.Leaders(), buffer, levels.root());
  BroadcastOnNode(levels.Node(), buffer, levels.leader(), false);
}

// A node's ranks need not be consecutive, so these two keep rank order only by staying flat.
void ReduceByNodes(Schedule& schedule, const Buffer& in, const Buffer& out, int root) {
  if (!schedule.reduction().commutative()) return Reduce(Team(schedule), in, out, root);
  const Levels levels(schedule, root);
  const Buffer partial =
      levels.leads() && schedule.comm().rank != root ? schedule.TemporaryLike(in) : out;
  ReduceOnNode(levels.Node(), in, partial, levels.leader(), false);
  if (levels.leads()) Reduce(levels.Leaders(), partial, partial, levels.root());
}

void AllreduceByNodes(Schedule& schedule, const Buffer& in, const Buffer& out) {
  if (!schedule.reduction().commutative()) return Allreduce(Team(schedule), in, out);
  const Levels levels(schedule, 0);
  ReduceOnNode(levels.Node(), in, out, levels.leader(), true);
  if (levels.leads()) Allreduce(levels.Leaders(), out, out);
  BroadcastOnNode(levels.Node(), out, levels.leader(), true);
}

// A large one is bound by the reducing, which is best spread over all ranks.
void ReduceScatterByNodes(Schedule& schedule, const Buffer& in, const Buffer& mine,
                          const Partition& blocks) {
  if (!schedule.reduction().commutative() || in.bytes() > kLargestTreeBlock * 8)
    return ReduceScatter(Team(schedule), in, mine, blocks);
  const Buffer whole = schedule.TemporaryLike(in);
  AllreduceByNodes(schedule, in, whole);
  schedule.Copy(blocks.Block(whole, schedule.comm().rank), mine);
}

// A node's blocks are one run only if its ranks are consecutive.
void AllgatherByNodes(Schedule& schedule, const Buffer& mine, const Buffer& whole,
                      const Partition& blocks) {
  const Hierarchy& nodes = schedule.comm().hierarchy;
  if (!nodes.consecutive) return Allgather(Team(schedule), mine, whole, blocks);
  const Levels levels(schedule, 0);
  const Team leaders = levels.Leaders();
  std::vector<int64_t> bytes_of(leaders.size);
  for (int rank = 0; rank < schedule.comm().size; ++rank)
    bytes_of[nodes.node_of[rank]] += blocks.ItemsIn(rank);
  const Partition by_node = Partition::Of(leaders.size, [&](int node) { return bytes_of[node]; });
  const Partition here = Partition::Of(
      levels.Node().size, [&](int member) { return blocks.ItemsIn(nodes.neighbours[member]); });
  AllgatherOnNode(levels.Node(), mine, by_node.Block(whole, leaders.rank), here);
  if (levels.leads()) AllgatherBlocks(leaders, whole, by_node);
  BroadcastOnNode(levels.Node(), whole, levels.leader(), true);
}

}  // namespace

constexpr Algorithms kHierarchical = {.barrier = BarrierByAllreduce,
                                      .broadcast = BroadcastByNodes,
                                      .reduce = ReduceByNodes,
                                      .allreduce = AllreduceByNodes,
                                      .reduce_scatter = ReduceScatterByNodes,
                                      .allgather = AllgatherByNodes,
                                      .forwards = true};

}  // namespace ingot::collective
