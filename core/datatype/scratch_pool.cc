#include "core/datatype/scratch_pool.h"

#include <algorithm>
#include <deque>
#include <mutex>

namespace ingot {
namespace {

constexpr size_t kSmallestPooled = 64 << 10;
constexpr size_t kMostPooledBytes = 48 << 20;
constexpr size_t kMostPooledBlocks = 8;

struct Pool {
  struct Spare {
    size_t bytes;
    std::unique_ptr<std::byte[]> block;
  };

  std::mutex mutex;
  std::deque<Spare> spare;  // The last to be returned comes first.
  size_t bytes = 0;
};

// Never destroyed: another thread may be inside MPI when the process exits.
Pool& ThePool() {
  static auto* pool = new Pool;
  return *pool;
}

}  // namespace

PooledBlock TakeFromPool(size_t bytes) {
  if (bytes >= kSmallestPooled) {
    Pool& pool = ThePool();
    const std::lock_guard lock(pool.mutex);
    const auto fit = std::ranges::find_if(pool.spare, [&](const Pool::Spare& each) {
      return each.bytes >= bytes && each.bytes / 2 < bytes;
    });
    if (fit != pool.spare.end()) {
      PooledBlock block(fit->block.release(), {fit->bytes});
      pool.bytes -= fit->bytes;
      pool.spare.erase(fit);
      return block;
    }
  }
  return {new std::byte[bytes], {bytes}};
}

void PoolDeleter::operator()(std::byte* block) const {
  std::unique_ptr<std::byte[]> owned(block);
  if (bytes < kSmallestPooled || bytes > kMostPooledBytes) return;
  Pool& pool = ThePool();
  const std::lock_guard lock(pool.mutex);
  pool.spare.push_front({bytes, std::move(owned)});
  for (pool.bytes += bytes; pool.bytes > kMostPooledBytes || pool.spare.size() > kMostPooledBlocks;
       pool.spare.pop_back())
    pool.bytes -= pool.spare.back().bytes;
}

}  // namespace ingot
