// The algorithms of one communicator, which are chosen by its shape when it is first used. Each
// entry then chooses by the size of the data. The arguments are those of collectives.h.
#pragma once

#include "core/collective/algorithms/algorithms.h"

namespace ingot::collective {

struct Algorithms {
  void (*barrier)(Schedule&);
  void (*broadcast)(Schedule&, const Buffer& buffer, int root);
  void (*reduce)(Schedule&, const Buffer& in, const Buffer& out, int root);
  void (*allreduce)(Schedule&, const Buffer& in, const Buffer& out);
  void (*reduce_scatter)(Schedule&, const Buffer& in, const Buffer& mine, const Partition& blocks);
  // Gathers the packed blocks of the remote group into `whole`, everywhere.
  void (*allgather)(Schedule&, const Buffer& mine, const Buffer& whole, const Partition& blocks);
  // Whether small gathers, scatters and all-to-alls may be forwarded by other ranks.
  bool forwards;
  // Whether small messages take the algorithms of team.h over the whole group.
  bool immediate;
};

// One group, on one node or with a node for each rank.
extern const Algorithms kFlat;
// One group, with several ranks on some of several nodes.
extern const Algorithms kHierarchical;
// Two groups. Within each it uses the communicator's local_algorithms.
extern const Algorithms kInter;

const Algorithms& AlgorithmsOf(Communicator& comm);

// Turns an algorithm for a team into an entry.
template <auto kAlgorithm, class... Arguments>
void OverGroup(Schedule& schedule, Arguments... arguments) {
  kAlgorithm(Team(schedule), arguments...);
}

void BarrierByAllreduce(Schedule& schedule);

}  // namespace ingot::collective
