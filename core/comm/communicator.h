// A group of ranks, or two, with a context of their own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/annotations.h"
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

struct Communicator : Object {
  static constexpr ObjectKind kObjectKind = ObjectKind::kCommunicator;

  // `others` is the remote group of an intercommunicator.
  Communicator(Worker& worker, ContextId context, Ref<const Group> local,
               Ref<const Group> others = {})
      : Object(kObjectKind),
        worker(worker),
        context(context),
        rank(local->rank()),
        size(local->size()),
        remote(others ? std::move(others) : local),
        group(std::move(local)),
        first_peer(remote->size() != 0 ? remote->JobRank(0) : 0),
        consecutive_peers(remote->consecutive() ? remote->size() : 0) {}

  bool inter() const { return remote.get() != group.get(); }

  Worker& worker;
  ContextId context;
  int rank;
  int size;
  Ref<const Group> remote;  // Those that it sends to: `group`, unless it is inter().
  Ref<const Group> group;
  // What `remote` would say, without following it: for ranks under the second, add the first.
  int first_peer;
  unsigned consecutive_peers;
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
  Annotations annotations;
};

}  // namespace ingot
