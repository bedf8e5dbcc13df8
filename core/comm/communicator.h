// A group of ranks, or two, with a context of their own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/annotations.h"
#include "core/base/failure.h"
#include "core/base/ref.h"
#include "core/comm/group.h"
#include "core/comm/topology.h"
#include "core/pt2pt/context_id.h"

namespace ingot {

class Worker;
namespace collective {
struct Algorithms;
class Area;
}  // namespace collective

// The ranks of a communicator by node. Empty unless there are several nodes and some are shared.
struct Hierarchy {
  std::vector<int> node_of;     // For each rank, its node's place in `leaders`.
  std::vector<int> leaders;     // The lowest rank of each node.
  std::vector<int> neighbours;  // The ranks on this one's node.
  bool consecutive = false;     // So are each node's ranks.
};

struct Communicator : Object, Registered<Communicator> {
  static constexpr ObjectKind kObjectKind = ObjectKind::kCommunicator;

  // `others` is the remote group of an intercommunicator.
  Communicator(Worker& worker, ContextId context, Ref<const Group> local,
               Ref<const Group> others = {})
      : Object(kObjectKind), worker(worker), context(context) {
    SetGroups(std::move(local), std::move(others));
  }

  // Only before its first use.
  void SetGroups(Ref<const Group> local, Ref<const Group> others) {
    rank = local->rank();
    size = local->size();
    remote = others ? std::move(others) : local;
    group = std::move(local);
    peers = remote->size();
    first_peer = peers != 0 ? remote->JobRank(0) : 0;
    consecutive_peers = remote->consecutive() ? peers : 0;
  }

  bool inter() const { return remote.get() != group.get(); }
  bool Involves(int peer) const {
    return group->Find(peer) != MPI_UNDEFINED || remote->Find(peer) != MPI_UNDEFINED;
  }
  // Both groups' members, the local ones first.
  std::vector<int> Members() const {
    std::vector<int> members = group->JobRanks();
    for (int i = 0; inter() && i < remote->size(); ++i) members.push_back(remote->JobRank(i));
    return members;
  }
  // The peer that a step of a collective names by its rank.
  int PeerFor(int member, Traffic traffic) const {
    return (traffic == kBetweenGroups ? remote : group)->JobRank(member);
  }

  Worker& worker;
  ContextId context;
  int rank;
  int size;
  Ref<const Group> remote;  // Those that it sends to: `group`, unless it is inter().
  Ref<const Group> group;
  // What `remote` would say, without following it: for ranks under the second, add the first.
  int first_peer;
  unsigned consecutive_peers;
  // Revocation clears this and the last, and spoils the next, so the quick forms need no test of
  // it.
  unsigned peers;
  int any_source = MPI_ANY_SOURCE;
  Failure revoked = Failure::kNone;
  // How many collectives of each sort have been made, which gives each its tag.
  uint32_t collectives = 0;
  uint32_t persistent_collectives = 0;
  // Chosen at the first collective: for the whole communicator, and for its local group.
  const collective::Algorithms* algorithms = nullptr;
  const collective::Algorithms* local_algorithms = nullptr;
  Hierarchy hierarchy;
  // For its ranks on this node: see collective/on_node/area.h.
  bool may_share = false;
  int64_t until_sharing = 64;
  std::shared_ptr<collective::Area> area;
  std::shared_ptr<const Topology> topology;
  // For fault tolerance: see runtime/fault_tolerance.h.
  int acknowledged = 0;
  uint64_t reviewed = 0;
  ContextId revoked_with = context::kUndecided;
  Ref<Communicator> for_agreements;
  Annotations annotations;
};

}  // namespace ingot
