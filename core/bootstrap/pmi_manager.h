// The process manager of a job under a launcher that speaks PMI-1.
#pragma once

#include "core/bootstrap/process_manager.h"

namespace ingot {

// Null if there is no such launcher. `alone` is the job as it would be with none.
absl::StatusOr<std::unique_ptr<ProcessManager>> ConnectToPmi(const Job& alone);

}  // namespace ingot
