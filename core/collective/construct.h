// Makes communicators from others. Each function is collective, and returns null on a rank that
// is left out.
//
// One rank draws a context id and tells the others, so threads cannot collide. Communicators with
// no rank in common may share one.
#pragma once

#include <cstdint>
#include <span>

#include "core/collective/schedule.h"
#include "core/comm/communicator.h"

namespace ingot::collective {

// The copy is usable once the schedule has run.
Ref<Communicator> PlanDuplicate(Schedule& schedule);
Ref<Communicator> Duplicate(Communicator& comm);

// `color` may be MPI_UNDEFINED.
Ref<Communicator> Split(Communicator& comm, int64_t color, int key);
// Ranks may pass different groups, if those are disjoint.
Ref<Communicator> Create(Communicator& comm, const Group& group);
// Collective over `group` only.
Ref<Communicator> CreateAmong(Communicator& comm, const Group& group, int tag);

// With no parent: collective over the group, or over both. Only the leader calls `find_leader`,
// which gives the other leader's rank in the job. If that throws, the whole group fails.
Ref<Communicator> CreateFrom(Worker& worker, const Group& group, const std::string& tag);
Ref<Communicator> ConnectFrom(Worker& worker, const Group& group, int leader,
                              absl::FunctionRef<int()> find_leader, const std::string& tag);

// Whether the local group of an intercommunicator is the one that decides, where one must.
bool IsSenior(const Communicator& inter);
Ref<Communicator> Merge(Communicator& inter, bool high);

struct Edge {
  int source;
  int destination;
  int weight;
};

// Sends each edge to both of its ends, and returns this rank's.
Topology DistributeGraph(Communicator& comm, std::span<const Edge> edges);

}  // namespace ingot::collective
