// Keeps a few large blocks of scratch memory for the next call. malloc gives such blocks back to
// the system, and their page faults then cost several times as much as filling them.
#pragma once

#include <cstddef>
#include <memory>

namespace ingot {

struct PoolDeleter {
  void operator()(std::byte* block) const;

  size_t bytes = 0;
};
using PooledBlock = std::unique_ptr<std::byte[], PoolDeleter>;

// Any thread may take and return them.
PooledBlock TakeFromPool(size_t bytes);

}  // namespace ingot
