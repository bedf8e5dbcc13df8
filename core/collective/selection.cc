// Chooses a communicator's algorithms, and has the flat ones.
#include "core/collective/selection.h"

#include "absl/container/flat_hash_map.h"

namespace ingot::collective {
namespace {

Hierarchy FindHierarchy(const Communicator& comm) {
  Hierarchy found;
  absl::flat_hash_map<int, int> place_of_node;
  for (int rank = 0; rank < comm.size; ++rank) {
    const int node = comm.worker.table().NodeOf(comm.group->JobRank(rank));
    const auto [entry, is_new] = place_of_node.try_emplace(node, found.leaders.size());
    if (is_new) found.leaders.push_back(rank);
    found.node_of.push_back(entry->second);
  }
  if (found.leaders.size() == 1 || std::ssize(found.leaders) == comm.size) return {};
  for (int rank = 0; rank < comm.size; ++rank) {
    if (found.node_of[rank] == found.node_of[comm.rank]) found.neighbours.push_back(rank);
  }
  return found;
}

}  // namespace

constexpr Algorithms kFlat = {.barrier = OverGroup<BarrierByDissemination<Team>>,
                              .broadcast = OverGroup<Broadcast>,
                              .reduce = OverGroup<Reduce>,
                              .allreduce = OverGroup<Allreduce>,
                              .reduce_scatter = OverGroup<ReduceScatter>,
                              .allgather = OverGroup<Allgather>,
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
  comm.hierarchy = FindHierarchy(comm);
  comm.local_algorithms = comm.hierarchy.leaders.empty() ? &kFlat : &kHierarchical;
  return *(comm.algorithms = comm.inter() ? &kInter : comm.local_algorithms);
}

}  // namespace ingot::collective
