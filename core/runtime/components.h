// Opens the transports and the accelerator, and says what is wrong with them.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/component.h"
#include "core/pt2pt/peer_table.h"

namespace ingot {

class Router;

// Probes every component, linked or not, with the code that MPI_Init uses.
std::vector<Component> ProbeNode(const Settings& settings);
std::vector<Component> ProbeTransports(Settings settings);

// Returns the address to publish, with this node's warnings. It fails if a component that a
// setting demands is unusable.
absl::StatusOr<Address> OpenComponents(Router& router);

// Prints each warning once, with the hosts that have it.
void PrintWarningsOfJob(const Job& job, PeerTable& peers);

}  // namespace ingot
