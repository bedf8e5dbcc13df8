// One rank's process, as its agent sees it.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "tools/run/channel.h"
#include "tools/run/orders.h"

namespace ingot::run {

struct Child {
  pid_t process = 0;  // It leads a process group.
  Outlet pmi;
  bool pmi_open = true;
  bool pmi_in_use = false;  // From the first command until `finalize` is answered.
  bool spoke = false;
  platform::UniqueFd in;  // Only of the rank that gets the input.
  platform::UniqueFd out;
  platform::UniqueFd err;
  platform::UniqueFd lifeline;  // Closing it kills the group, where the system can.

  // Once it has exited, what it started may still hold its descriptors.
  bool exited = false;
  bool failed = false;
  Clock::time_point exited_at;
  Clock::duration lingered{};  // Leaves out the time for which its output had to wait.
};

// Starts the rank at `index` of the orders. `listener` names the agent's PmiListener.
absl::StatusOr<Child> StartChild(const Orders& orders, size_t index,
                                 const std::vector<int>& processors, const std::string& listener);

// The PMI command that ends the job, for a rank that cannot start.
std::string AbortLine(const Orders& orders, int rank, int exit_code, const absl::Status& why);

}  // namespace ingot::run
