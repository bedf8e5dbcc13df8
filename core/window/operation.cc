#include "core/window/operation.h"

#include <cstring>

namespace ingot::rma {

void CombineScattered(Operation operation) {
  const Datatype& basic = *operation.basic;
  const Reduction reduction{.kernel = operation.kernel, .op = operation.op};
  const int64_t items = operation.origin.bytes() / basic.size();
  // As an array of the basic type: where it lies, or else a copy.
  const auto as_array = [&](const Buffer& buffer, std::optional<Scratch>& copy) -> Buffer {
    if (buffer.type == &basic) return buffer.Slice(0, items);
    if (buffer.dense() && basic.gapless) return {buffer.data(), items, &basic, buffer.kind};
    Copy(buffer, copy.emplace(items, basic, buffer).buffer());
    return copy->buffer();
  };
  std::optional<Scratch> origin_copy;
  std::optional<Scratch> target_copy;
  const Buffer sum = as_array(operation.target, target_copy);
  reduction.Apply(as_array(operation.origin, origin_copy), sum, sum);
  if (target_copy) Copy(sum, operation.target);
}

void CompareAndSwap(Operation operation) {
  const int64_t bytes = operation.target.bytes();
  std::byte found[16];
  Copy(operation.target, Buffer::OfBytes(found, bytes));
  if (std::memcmp(found, operation.origin.data() + bytes, bytes) == 0)
    Copy(Buffer::OfBytes(operation.origin.data(), bytes), operation.target);
  Copy(Buffer::OfBytes(found, bytes), operation.result);
}

}  // namespace ingot::rma
