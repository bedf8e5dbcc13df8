#include "core/collective/construct.h"

#include <algorithm>
#include <vector>

#include "core/base/error.h"
#include "core/collective/connect.h"
#include "core/collective/values.h"

namespace ingot::collective {
namespace {

Ref<const Group> GroupOf(std::vector<int> job_ranks, const Communicator& comm) {
  return comm.group->Sibling(std::move(job_ranks));
}

void PlanContext(Schedule& schedule, ContextId* context) {
  Communicator& comm = schedule.comm();
  // The others must not pass for decided meanwhile, as a revocation may come before the context.
  if (comm.rank == 0 && (!comm.inter() || IsSenior(comm))) *context = comm.worker.NewContext();
  if (!comm.inter()) return PlanBroadcast(schedule, Over(*context), 0);
  // The senior group's goes to the junior, and back to the rest of the senior.
  const int root = comm.rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
  PlanBroadcast(schedule, Over(*context), IsSenior(comm) ? root : 0);
  PlanBroadcast(schedule, Over(*context), IsSenior(comm) ? 0 : root);
}

ContextId AgreeOnContext(Communicator& comm) {
  ContextId context = 0;
  Schedule::Run(comm, [&](Schedule& schedule) { PlanContext(schedule, &context); });
  return context;
}

struct Choice {
  int64_t color;
  int64_t key;
};

std::vector<int> Chosen(const std::vector<Choice>& choices, int64_t color, const Group& group) {
  std::vector<int> ranks;
  for (int rank = 0; rank < group.size(); ++rank) {
    if (choices[rank].color == color) ranks.push_back(rank);
  }
  std::stable_sort(ranks.begin(), ranks.end(),
                   [&](int a, int b) { return choices[a].key < choices[b].key; });
  for (int& rank : ranks) rank = group.JobRank(rank);
  return ranks;
}

// Where ranks that have no communicator in common meet: a context made from what they all know.
Ref<Communicator> MeetingOf(Worker& worker, Ref<const Group> group, const std::string& tag) {
  std::string name = tag;
  const Job& job = worker.job();
  // A job's id may not be known yet in a session, and it changes at a restart.
  const bool one_job = IsWithin(*group, job);
  for (const int peer : group->JobRanks())
    absl::StrAppend(&name, AsBytes(one_job ? ProcessName{0, peer} : job.NameOf(peer)));
  return Make<Communicator>(worker, context::From(context::Space::kMeeting, Fingerprint(name)),
                            std::move(group));
}

}  // namespace

bool IsSenior(const Communicator& inter) {
  const Job& job = inter.worker.job();
  return job.NameOf(inter.group->JobRank(0)) < job.NameOf(inter.remote->JobRank(0));
}

Ref<Communicator> CreateFrom(Worker& worker, const Group& group, const std::string& tag) {
  if (group.rank() == MPI_UNDEFINED) return {};
  return Make<Communicator>(worker, AgreeOnContext(*MeetingOf(worker, &group, tag)), &group);
}

Ref<Communicator> ConnectFrom(Worker& worker, const Group& group, int leader,
                              absl::FunctionRef<int()> find_leader, const std::string& tag) {
  const auto meet_leader = [&] {
    const int own = worker.job().rank;
    const int other = find_leader();
    const bool first = worker.job().Precedes(other);
    return SwapOver(
        MeetingOf(worker, group.Sibling({first ? own : other, first ? other : own}), tag),
        first ? 1 : 0, 0);
  };
  return Connect(*MeetingOf(worker, &group, tag), leader, meet_leader);
}

Ref<Communicator> PlanDuplicate(Schedule& schedule) {
  Communicator& comm = schedule.comm();
  Ref<Communicator> copy =
      Make<Communicator>(comm.worker, context::kUndecided, comm.group, comm.remote);
  copy->topology = comm.topology;
  schedule.Keep(*copy);
  PlanContext(schedule, &copy->context);
  return copy;
}

Ref<Communicator> Duplicate(Communicator& comm) {
  Ref<Communicator> copy;
  Schedule::Run(comm, [&](Schedule& schedule) { copy = PlanDuplicate(schedule); });
  return copy;
}

Ref<Communicator> Split(Communicator& comm, int64_t color, int key) {
  std::vector<Choice> ours(comm.size);
  std::vector<Choice> theirs(comm.inter() ? comm.remote->size() : 0);
  ours[comm.rank] = {color, key};
  ContextId context = 0;
  Schedule::Run(comm, [&](Schedule& schedule) {
    AllgatherBlocks(Team(schedule), Over(ours), Partition::Even(Over(ours).count, comm.size));
    if (comm.inter()) PlanSwap(schedule, Over(ours), Over(theirs));
    PlanContext(schedule, &context);
  });
  if (color == MPI_UNDEFINED) return {};
  const Ref<const Group> local = GroupOf(Chosen(ours, color, *comm.group), comm);
  const Ref<const Group> remote =
      comm.inter() ? GroupOf(Chosen(theirs, color, *comm.remote), comm) : local;
  if (remote->size() == 0) return {};
  return Make<Communicator>(comm.worker, context, local, remote);
}

Ref<Communicator> Create(Communicator& comm, const Group& group) {
  const bool member = group.rank() != MPI_UNDEFINED;
  if (comm.inter()) return Split(comm, member ? 0 : MPI_UNDEFINED, group.rank());
  const ContextId context = AgreeOnContext(comm);
  return member ? Make<Communicator>(comm.worker, context, &group) : nullptr;
}

Ref<Communicator> CreateAmong(Communicator& comm, const Group& group, int tag) {
  if (group.rank() == MPI_UNDEFINED) return {};
  ThrowIf(comm.revoked);
  const Ref<Communicator> meeting =
      MeetingOf(comm.worker, &group, std::string(AsBytes(comm.context)));
  meeting->collectives = tag;
  meeting->revoked_with = comm.context;
  return Make<Communicator>(comm.worker, AgreeOnContext(*meeting), &group);
}

Ref<Communicator> Merge(Communicator& inter, bool high) {
  bool they_are_high = false;
  Schedule::Run(inter,
                [&](Schedule& schedule) { PlanSwap(schedule, Over(high), Over(they_are_high)); });
  const bool first = high == they_are_high ? IsSenior(inter) : they_are_high;
  std::vector<int> ranks = (first ? inter.group : inter.remote)->JobRanks();
  for (const int rank : (first ? inter.remote : inter.group)->JobRanks()) ranks.push_back(rank);
  return Make<Communicator>(inter.worker, AgreeOnContext(inter), GroupOf(std::move(ranks), inter));
}

Topology DistributeGraph(Communicator& comm, std::span<const Edge> edges) {
  std::vector<std::vector<Edge>> out(comm.size);
  for (const Edge& edge : edges) {
    out[edge.source].push_back(edge);
    if (edge.destination != edge.source) out[edge.destination].push_back(edge);
  }
  std::vector<size_t> sent(comm.size);
  std::vector<size_t> expected(comm.size);
  std::ranges::transform(out, sent.begin(), &std::vector<Edge>::size);
  Schedule::Run(
      comm, [&](Schedule& schedule) { PlanAlltoall(schedule, Over(sent), Over(expected), false); });
  std::vector<std::vector<Edge>> in(comm.size);
  for (int rank = 0; rank < comm.size; ++rank) in[rank].resize(expected[rank]);
  Schedule::Run(comm, [&](Schedule& schedule) {
    ExchangePairwise(
        schedule, [&](int rank) { return Over(out[rank]); },
        [&](int rank) { return Over(in[rank]); });
  });

  Topology graph;
  for (const std::vector<Edge>& from_one : in) {
    for (const auto& [source, destination, weight] : from_one) {
      if (destination == comm.rank) {
        graph.sources.push_back(source);
        graph.source_weights.push_back(weight);
      }
      if (source == comm.rank) {
        graph.destinations.push_back(destination);
        graph.destination_weights.push_back(weight);
      }
    }
  }
  return graph;
}

}  // namespace ingot::collective
