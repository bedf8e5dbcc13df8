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

namespace ingot {

class Engine;

// A communicator's kinds of traffic, each in a context of its own.
enum Traffic : uint64_t { kPointToPoint, kCollective, kSetUp, kBetweenGroups };

// The ranks of a communicator by node. Empty unless there are several nodes and some are shared.
struct Hierarchy {
  std::vector<int> node_of;     // For each rank, its node's place in `leaders`.
  std::vector<int> leaders;     // The lowest rank of each node.
  std::vector<int> neighbours;  // The ranks on this one's node.
};

struct Communicator : Object {
  static constexpr ObjectKind kObjectKind = ObjectKind::kCommunicator;

  // `others` is the remote group of an intercommunicator.
  Communicator(Engine& engine, uint64_t context, Ref<const Group> local,
               Ref<const Group> others = {})
      : Object(kObjectKind),
        engine(engine),
        context(context),
        rank(local->rank()),
        size(local->size()),
        remote(others ? std::move(others) : local),
        group(std::move(local)) {}

  bool inter() const { return remote.get() != group.get(); }

  Engine& engine;
  uint64_t context;
  int rank;
  int size;
  Ref<const Group> remote;  // Those that it sends to: `group`, unless it is inter().
  Ref<const Group> group;
  uint32_t collectives = 0;  // How many have started; each one's tag.
  std::optional<Hierarchy> hierarchy;
  // Set along with an empty hierarchy, if it is one group of several ranks.
  bool flat = false;
  std::shared_ptr<const Topology> topology;
  Annotations annotations;
};

}  // namespace ingot
