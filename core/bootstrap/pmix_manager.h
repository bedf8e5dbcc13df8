// The process manager for launchers that speak PMIx, if that is linked.
#pragma once

#include <memory>

#include "core/base/component.h"
#include "core/bootstrap/process_manager.h"

namespace ingot {

// `alone` is the job that this process would have by itself. Null if no such launcher started it.
absl::StatusOr<std::unique_ptr<ProcessManager>> ConnectToPmix(const Job& alone);

Component ProbePmix();

}  // namespace ingot
