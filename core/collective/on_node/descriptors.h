// Passes descriptors among the ranks of one node.
#pragma once

#include <span>

#include "core/base/error.h"
#include "core/comm/communicator.h"
#include "platform/handles.h"

namespace ingot::collective {

template <class T>
T Demand(absl::StatusOr<T> result, int code) {
  Require(result.ok(), code, result.status().message());
  return *std::move(result);
}

// Collective: the other ranks get rank 0's. A failure is an error on each rank, which says that
// `what` cannot be shared.
void ShareDescriptors(Communicator& node, std::span<platform::UniqueFd> descriptors,
                      const char* what);

}  // namespace ingot::collective
