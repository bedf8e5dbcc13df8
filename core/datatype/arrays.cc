// Subarrays and distributed arrays.
#include "core/datatype/datatype.h"

namespace ingot {

Ref<Datatype> MakeArrayPart(std::span<const Slab> dimensions, const Datatype& old) {
  Ref<Datatype> part = MakeContiguous(1, old);
  for (const auto& [size, first, block, period] : dimensions) {
    const int64_t step = part->extent;
    const int64_t whole_extent = CheckedProduct(size, step);
    const int64_t available = std::max<int64_t>(size - first, 0);
    const int64_t full_blocks = available >= block ? (available - block) / period + 1 : 0;
    const int64_t rest_at = first + full_blocks * period;
    const Ref<Datatype> full = MakeVector(full_blocks, block, CheckedProduct(period, step), *part);
    const TypeBlock blocks[] = {{1, first * step, full.get()},
                                {std::max<int64_t>(size - rest_at, 0), rest_at * step, part.get()}};
    part = MakeResized(*MakeBlocks(blocks), 0, whole_extent);
  }
  return part;
}

}  // namespace ingot
