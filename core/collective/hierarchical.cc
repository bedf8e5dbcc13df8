// Collectives that run within each node, and among one leader from each.
#include <algorithm>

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
  Broadcast(levels.Node(), buffer, levels.leader());
}

// A node's ranks need not be consecutive, so these two keep rank order only by staying flat.
void ReduceByNodes(Schedule& schedule, const Buffer& in, const Buffer& out, int root) {
  if (!schedule.reduction().commutative()) return kFlat.reduce(schedule, in, out, root);
  const Levels levels(schedule, root);
  const Buffer partial =
      levels.leads() && schedule.comm().rank != root ? schedule.TemporaryLike(in) : out;
  Reduce(levels.Node(), in, partial, levels.leader());
  if (levels.leads()) Reduce(levels.Leaders(), partial, partial, levels.root());
}

void AllreduceByNodes(Schedule& schedule, const Buffer& in, const Buffer& out) {
  if (!schedule.reduction().commutative()) return kFlat.allreduce(schedule, in, out);
  const Levels levels(schedule, 0);
  Reduce(levels.Node(), in, out, levels.leader());
  if (levels.leads()) Allreduce(levels.Leaders(), out, out);
  Broadcast(levels.Node(), out, levels.leader());
}

}  // namespace

constexpr Algorithms kHierarchical = {.barrier = BarrierByAllreduce,
                                      .broadcast = BroadcastByNodes,
                                      .reduce = ReduceByNodes,
                                      .allreduce = AllreduceByNodes,
                                      .reduce_scatter = OverGroup<ReduceScatter>,
                                      .allgather = OverGroup<Allgather>,
                                      .forwards = true};

}  // namespace ingot::collective
