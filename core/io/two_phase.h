// Collective access to interleaved parts of a file. In each round a few aggregators take one stripe
// of the file each: the ranks trade their pieces with them, and they read or write it in large
// calls.
#pragma once

#include <optional>

#include "core/comm/communicator.h"
#include "core/io/storage.h"

namespace ingot::io {

struct Buffering {
  enum class When : uint8_t { kNever, kIfInterleaved, kAlways };

  When when;
  int64_t stripe;
  int64_t alignment;  // A stripe is a multiple of it, so that no two share one of Lustre's.
  std::vector<int> aggregators;
};

// Moves the buffer to or from the view's stream at `position`, and returns how many bytes that was.
// Returns nothing, on every rank, if each had better act by itself.
std::optional<int64_t> MoveInTwoPhases(Communicator& comm, const Storage& storage, const View& view,
                                       const Buffering& buffering, int64_t position,
                                       const Buffer& buffer, bool writing);

}  // namespace ingot::io
