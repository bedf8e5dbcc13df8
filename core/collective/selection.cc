// Chooses a communicator's algorithms, and has the flat ones.
#include "core/collective/selection.h"

#include "absl/container/flat_hash_map.h"
#include "core/collective/on_node/on_node.h"

namespace ingot::collective {
namespace {

Hierarchy FindHierarchy(const Communicator& comm) {
  Hierarchy found;
  absl::flat_hash_map<uint64_t, int> place_of_node;
  for (int rank = 0; rank < comm.size; ++rank) {
    const uint64_t node = comm.worker.table().NodeOf(comm.group->JobRank(rank));
    const auto [entry, is_new] = place_of_node.try_emplace(node, found.leaders.size());
    if (is_new) found.leaders.push_back(rank);
    found.node_of.push_back(entry->second);
  }
  found.consecutive = std::ranges::is_sorted(found.node_of);
  for (int rank = 0; rank < comm.size; ++rank) {
    if (found.node_of[rank] == found.node_of[comm.rank]) found.neighbours.push_back(rank);
  }
  return found;
}

}  // namespace

constexpr Algorithms kFlat = {
    .barrier = OverGroup<BarrierOnNode>,
    .broadcast = [](Schedule& schedule, const Buffer& buffer,
                    int root) { BroadcastOnNode(Team(schedule), buffer, root, false); },
    .reduce = [](Schedule& schedule, const Buffer& in, const Buffer& out,
                 int root) { ReduceOnNode(Team(schedule), in, out, root, false); },
    .allreduce = OverGroup<AllreduceOnNode>,
    .reduce_scatter = OverGroup<ReduceScatterOnNode>,
    .allgather = OverGroup<AllgatherOnNode>,
    .forwards = true,
    .immediate = true};

// No rank can have the result of a reduction before all have contributed.
void BarrierByAllreduce(Schedule& schedule) {
  const Buffer token = schedule.TemporaryBytes(1);
  *token.address = std::byte{0};
  schedule.SetReduction({FindKernel(MPI_BOR, *token.type)});
  schedule.comm().algorithms->allreduce(schedule, token, schedule.TemporaryLike(token));
}

const Algorithms& AlgorithmsOf(Communicator& comm) {
  if (comm.algorithms != nullptr) return *comm.algorithms;
  Hierarchy nodes = FindHierarchy(comm);
  comm.may_share = !comm.inter() && nodes.neighbours.size() > 1;
  if (nodes.leaders.size() > 1 && std::ssize(nodes.leaders) < comm.size)
    comm.hierarchy = std::move(nodes);
  comm.local_algorithms = comm.hierarchy.leaders.empty() ? &kFlat : &kHierarchical;
  return *(comm.algorithms = comm.inter() ? &kInter : comm.local_algorithms);
}

}  // namespace ingot::collective
