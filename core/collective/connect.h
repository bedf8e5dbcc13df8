// Joins two groups into an intercommunicator, by way of their leaders. Where the groups hold
// processes of several jobs, this is how those learn each other's addresses and secrets.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/comm/communicator.h"

namespace ingot::collective {

// Gives bytes to the other leader, and returns the bytes that it gave. It throws if it cannot.
using Swap = std::function<std::string(const std::string&)>;

// With a rank of a communicator that both leaders are in.
Swap SwapOver(const Ref<Communicator>& bridge, int rank, int tag);

// Collective over both groups. Only the leader calls `meet_leader`. If that throws, its whole group
// fails.
Ref<Communicator> Connect(Communicator& local, int leader, absl::FunctionRef<Swap()> meet_leader);

// Whether all of its members are in that job.
bool IsWithin(const Group& group, const Job& job);
// Throws if the group holds any of those peers.
void CheckDisjoint(const Group& group, std::span<const int> peers);

}  // namespace ingot::collective
