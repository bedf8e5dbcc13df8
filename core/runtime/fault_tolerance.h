// What deaths and revocations mean for each communicator. It closes their contexts in the worker,
// and until there is one of those it does nothing.
#pragma once

#include <functional>
#include <list>
#include <set>

#include "core/comm/communicator.h"
#include "core/runtime/failure_detector.h"

namespace ingot {

class FaultTolerance {
 public:
  FaultTolerance(Worker& worker, ProcessManager& manager, FailureDetector& detector)
      : worker_(worker), manager_(manager), detector_(detector) {}

  // Applies all that has happened to the communicators, new ones too.
  void Review();
  // The peers of both groups that have failed, in the order in which that became known.
  std::vector<int> FailedIn(const Communicator& comm) const;
  void Acknowledge(Communicator& comm, int failures);

  void Revoke(Communicator& comm);
  void OnRevoked(ContextId context, uint64_t members);
  // Communicators with no member in common may share a context, but not this.
  uint64_t HashOfMembers(const Communicator& comm) const;

  // Whether the launcher will tell of the death of any member, and can settle their agreements.
  bool LauncherOversees(const Communicator& comm) const;
  std::optional<Ballot> TakeDecision(uint64_t agreement);
  // Each is called after every review, for agreements to take their next step.
  std::list<std::function<void()>> watchers;

 private:
  void Apply(Communicator& comm);

  Worker& worker_;
  ProcessManager& manager_;
  FailureDetector& detector_;
  std::set<std::pair<ContextId, uint64_t>> revoked_;
  // How many deaths and revocations, and how many communicators, the last full review saw.
  uint64_t events_seen_ = 0;
  uint64_t communicators_seen_ = 0;
};

}  // namespace ingot
