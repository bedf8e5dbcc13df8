#include "core/collective/connect.h"

#include "core/collective/values.h"

namespace ingot::collective {
namespace {

constexpr const char* kGarbled = "the other group's leader runs an incompatible version of Ingot";

// Each member's introduction and address; or within one job, just their ranks in one field.
std::string Describe(const Group& group, Worker& worker, bool within_job) {
  std::vector<std::string> fields(1);
  for (const int peer : group.JobRanks()) {
    if (within_job) {
      absl::StrAppend(&fields.front(), AsBytes(peer));
      continue;
    }
    fields.push_back(absl::StrCat(AsBytes(worker.table().Introduce(peer)),
                                  worker.table().AddressOf(peer).value_or(Address()).Serialize()));
  }
  return JoinFields(fields);
}

void RemoveUnusedForeigners(Worker& worker) {
  std::set<int> used;
  Group::ForEach([&](const Group& group) {
    if (group.consecutive() && !worker.job().IsForeign(group.JobRank(group.size() - 1))) return;
    for (const int peer : group.JobRanks()) used.insert(peer);
  });
  worker.RemoveForeigners([&](int peer) { return used.contains(peer); });
}

Ref<const Group> Meet(const std::string& description, const Communicator& local) {
  const auto fields = SplitFields(description);
  Require(fields && !fields->empty(), MPI_ERR_OTHER, kGarbled);
  std::vector<int> peers = TakeAll<int>(fields->front());
  for (absl::string_view field : std::span(*fields).subspan(1)) {
    const auto introduction = Take<Introduction>(field);
    Require(introduction && Address::Parse(field).ok(), MPI_ERR_OTHER, kGarbled);
    peers.push_back(local.worker.AddPeer(*introduction, std::string(field)));
  }
  return local.group->Sibling(std::move(peers));
}

template <class T>
T SwapValue(const Swap& swap, const T& own) {
  const std::string theirs = swap(std::string(AsBytes(own)));
  Require(theirs.size() == sizeof own, MPI_ERR_OTHER, kGarbled);
  return Load<T>(theirs.data());
}

}  // namespace

bool IsWithin(const Group& group, const Job& job) {
  return std::ranges::none_of(group.JobRanks(), [&](int peer) { return job.IsForeign(peer); });
}

void CheckDisjoint(const Group& group, std::span<const int> peers) {
  for (const int peer : peers) {
    Require(group.Find(peer) == MPI_UNDEFINED, MPI_ERR_COMM,
            "the two groups must be disjoint, but both hold rank ", peer, " of the job");
  }
}

Swap SwapOver(const Ref<Communicator>& bridge, int rank, int tag) {
  const auto trade = [=](const Buffer& out, const Buffer& in) {
    const int peer = bridge->remote->JobRank(rank);
    Request receive{.buffer = in, .envelope = {bridge->context | kSetUp, rank, tag}, .from = peer};
    Request send{.buffer = out, .envelope = {bridge->context | kSetUp, bridge->rank, tag}};
    bridge->worker.Receive(&receive);
    bridge->worker.Send(peer, &send);
    bridge->worker.WaitUntil([&] { return send.done() && receive.done(); });
    receive.ThrowIfFailed();
  };
  return [trade](const std::string& own) {
    size_t size = 0;
    trade(Over(own.size()), Over(size));
    std::string theirs(size, '\0');
    trade(Buffer::OfBytes(own.data(), std::ssize(own)),
          Buffer::OfBytes(theirs.data(), std::ssize(theirs)));
    return theirs;
  };
}

Ref<Communicator> Connect(Communicator& local, int leader, absl::FunctionRef<Swap()> meet_leader) {
  Worker& worker = local.worker;
  worker.AwaitJob();
  if (worker.table().has_met_others()) RemoveUnusedForeigners(worker);
  struct {
    ContextId context;
    bool within_job;
  } terms{};
  Swap swap;
  std::string description;
  Ref<const Group> remote;
  Failure failure = Failure::kNone;
  Attempt(failure, [&] {
    OnRoot(local, leader, [&] {
      const Swap met = meet_leader();
      const uint64_t job = IsWithin(*local.group, worker.job()) ? worker.job().id() : 0;
      terms.within_job = SwapValue(met, job) == job && job != 0;
      description = met(Describe(*local.group, worker, terms.within_job));
      remote = Meet(description, local);
      CheckDisjoint(*local.group, remote->JobRanks());
      // It is unlike the other job's own only now that they have met.
      const ContextId own = worker.NewContext();
      terms.context = std::min(own, SwapValue(met, own));
      swap = met;
    });
    terms = Share(local, terms, leader);
    description = ShareText(local, description, leader);
    if (!remote) remote = Meet(description, local);
    if (!terms.within_job) Barrier(local);
  });
  // A process takes no call from a stranger, so none may send before all have been introduced.
  const auto confirm = [&] {
    const int theirs = SwapValue(swap, Recall(failure).code);
    Require(theirs == MPI_SUCCESS, theirs, "the other group has failed");
  };
  if (failure != Failure::kNone && swap && !terms.within_job) SwapValue(swap, Recall(failure).code);
  ThrowIf(failure);
  if (!terms.within_job) OnRoot(local, leader, confirm);
  return Make<Communicator>(worker, terms.context, local.group, remote);
}

}  // namespace ingot::collective
