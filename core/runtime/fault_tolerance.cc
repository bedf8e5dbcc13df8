#include "core/runtime/fault_tolerance.h"

#include <algorithm>

#include "core/base/bytes.h"

namespace ingot {

void FaultTolerance::Review() {
  for (const auto& each : std::exchange(detector_.notices().revoked, {})) revoked_.insert(each);
  const uint64_t events = detector_.deaths().size() + revoked_.size();
  if (events != 0 && (events != events_seen_ || communicators_seen_ != Communicator::made())) {
    events_seen_ = events;
    communicators_seen_ = Communicator::made();
    Communicator::ForEach([&](Communicator& comm) {
      if (&comm.worker != &worker_ || context::OwnerOf(comm.context) != comm.context) return;
      if (comm.context == context::kUndecided) {
        communicators_seen_ = 0;
      } else if (std::exchange(comm.reviewed, events) != events) {
        Apply(comm);
      }
    });
  }
  for (const auto& watcher : watchers) watcher();
}

void FaultTolerance::Apply(Communicator& comm) {
  const auto first = revoked_.lower_bound({comm.context, 0});
  if (comm.revoked == Failure::kNone && first != revoked_.end() && first->first == comm.context &&
      revoked_.contains({comm.context, HashOfMembers(comm)})) {
    comm.revoked = Remember({MPIX_ERR_REVOKED, "the communicator has been revoked"});
    comm.consecutive_peers = comm.peers = 0;
    comm.any_source = INT_MIN;
    // A peer that sees a send of this rank's abandoned must know why by then.
    for (const int member : comm.Members()) {
      const Peer* peer = worker_.KnownPeer(member);
      if (peer != nullptr && peer->open_rts != 0)
        worker_.SendRevocation(member, comm.context, HashOfMembers(comm));
    }
  }
  Worker::Closure closure{.all = comm.revoked};
  if (comm.revoked_with != context::kUndecided)
    closure.all = worker_.LossFor(Request::kNobody, comm.revoked_with);
  int count = 0;
  for (const FailureDetector::Death& death : detector_.deaths()) {
    const std::optional<int> peer = worker_.table().Find(death.name);
    if (!peer || !comm.Involves(*peer)) continue;
    const Failure failure =
        Remember({worker_.job().tolerates_faults ? MPIX_ERR_PROC_FAILED : MPI_ERR_PROC_ABORTED,
                  detector_.Describe(death, *peer)});
    if (closure.collectives == Failure::kNone) closure.collectives = failure;
    if (++count > comm.acknowledged && comm.remote->Find(*peer) != MPI_UNDEFINED)
      closure.wildcards = failure;
  }
  if (closure.all != Failure::kNone || count != 0) worker_.Close(comm.context, closure);
}

std::vector<int> FaultTolerance::FailedIn(const Communicator& comm) const {
  std::vector<int> failed;
  for (const FailureDetector::Death& death : detector_.deaths()) {
    const std::optional<int> peer = worker_.table().Find(death.name);
    if (peer && comm.Involves(*peer)) failed.push_back(*peer);
  }
  return failed;
}

void FaultTolerance::Acknowledge(Communicator& comm, int failures) {
  comm.acknowledged = std::clamp<int>(failures, comm.acknowledged, std::ssize(FailedIn(comm)));
  Apply(comm);
}

// The launcher reaches every rank whoever dies meanwhile, and needs no new connections to do so.
// Without it, the others could not go on after a death anyway.
void FaultTolerance::Revoke(Communicator& comm) {
  if (comm.revoked != Failure::kNone) return;
  const uint64_t members = HashOfMembers(comm);
  const bool tolerant = worker_.job().tolerates_faults;
  if (tolerant) manager_.Revoke(comm.context, members);
  for (const int member : comm.Members()) {
    const Peer* peer = worker_.KnownPeer(member);
    const bool linked = peer != nullptr && peer->link != nullptr;
    if (member != worker_.job().rank && (linked || !tolerant || !detector_.SharesLauncher(member)))
      worker_.SendRevocation(member, comm.context, members);
  }
  OnRevoked(comm.context, members);
  worker_.Housekeep();
}

void FaultTolerance::OnRevoked(ContextId context, uint64_t members) {
  if (revoked_.emplace(context, members).second) Review();
}

uint64_t FaultTolerance::HashOfMembers(const Communicator& comm) const {
  // The two groups of an intercommunicator see each other in opposite orders.
  std::vector<ProcessName> names;
  for (const int member : comm.Members()) names.push_back(worker_.job().NameOf(member));
  std::ranges::sort(names);
  return Fingerprint({reinterpret_cast<const char*>(names.data()), names.size() * sizeof names[0]});
}

bool FaultTolerance::LauncherOversees(const Communicator& comm) const {
  return worker_.job().tolerates_faults && std::ranges::all_of(comm.Members(), [&](int member) {
           return detector_.SharesLauncher(member);
         });
}

std::optional<Ballot> FaultTolerance::TakeDecision(uint64_t agreement) {
  std::vector<Ballot>& decisions = detector_.notices().decisions;
  const auto found = std::ranges::find(decisions, agreement, &Ballot::agreement);
  if (found == decisions.end()) return std::nullopt;
  const Ballot decision = *found;
  std::erase_if(decisions, [&](const Ballot& each) { return each.agreement == agreement; });
  return decision;
}

}  // namespace ingot
