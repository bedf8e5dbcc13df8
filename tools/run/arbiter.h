// Settles the agreements that a death has interrupted: see core/mpi/ft/agreement.h. It does no
// input or output.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "core/bootstrap/requests.h"

namespace ingot::run {

class Arbiter {
 public:
  struct Verdict {
    Ballot decision;
    std::vector<ProcessName> voters;  // Those who are to hear of it.
  };

  // A member casts its ballot again whenever it hears of another death.
  std::optional<Verdict> Cast(ProcessName voter, const Ballot& ballot) {
    Poll& poll = polls_[ballot.agreement];
    poll.ballots[voter] = ballot;
    if (ballot.whole != 0) poll.whole = ballot;
    if (poll.whole) return Verdict{*poll.whole, poll.TakeVoters()};
    // Those who count the same deaths have heard of the same ones, and are none of them.
    if (++poll.counting[ballot.failed] < ballot.members - ballot.failed) return std::nullopt;
    Ballot decision = ballot;
    for (const auto& [name, each] : poll.ballots) {
      if (each.failed < ballot.failed) continue;
      decision.acknowledged = std::min(decision.acknowledged, each.acknowledged);
      for (size_t i = 0; i < each.flags.size(); ++i) decision.flags[i] &= each.flags[i];
    }
    Verdict verdict{decision, poll.TakeVoters()};
    polls_.erase(ballot.agreement);
    return verdict;
  }

 private:
  struct Poll {
    std::vector<ProcessName> TakeVoters() {
      std::vector<ProcessName> voters;
      for (const auto& [name, ballot] : std::exchange(ballots, {})) voters.push_back(name);
      return voters;
    }

    std::map<ProcessName, Ballot> ballots;
    std::map<int, int> counting;  // How many have voted with each count of deaths.
    std::optional<Ballot> whole;  // It is kept, as nobody knows who may yet ask.
  };

  std::map<uint64_t, Poll> polls_;
};

}  // namespace ingot::run
