#include "core/bootstrap/pmix_manager.h"

namespace ingot {

absl::StatusOr<std::unique_ptr<ProcessManager>> ConnectToPmix(const Job&) { return nullptr; }

Component ProbePmix() {
  return {.name = "pmix", .linked = false, .problem = {"not linked", "build with --pmix"}};
}

}  // namespace ingot
