#include "core/window/operation.h"

#include <cstring>

#include "core/datatype/op.h"

namespace ingot::rma {
namespace {

// Most operations move a few contiguous bytes, which need no call.
[[gnu::always_inline]] inline void Move(const Buffer& from, const Buffer& to) {
  if (!from.contiguous() || !to.contiguous() || from.data() == to.data()) return Copy(from, to);
  CopyBytes(to.data(), from.data(), std::min(from.bytes(), to.bytes()));
}

[[gnu::noinline]] void CombineScattered(const Operation& operation) {
  const Datatype& basic = *operation.basic;
  const Reduction reduction{.kernel = FindKernel(operation.op, basic), .op = operation.op};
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

void Combine(const Operation& operation) {
  const Buffer& origin = operation.origin;
  if (origin.type != operation.basic || !origin.contiguous() || !origin.type->gapless ||
      !operation.target.contiguous())
    return CombineScattered(operation);
  std::byte* sum = operation.target.data();
  FindKernel(operation.op, *operation.basic)(origin.data(), sum, sum, origin.count);
}

void CompareAndSwap(const Operation& operation) {
  const int64_t bytes = operation.target.bytes();
  std::byte found[16];
  Copy(operation.target, Buffer::OfBytes(found, bytes));
  if (std::memcmp(found, operation.origin.data() + bytes, bytes) == 0)
    Copy(Buffer::OfBytes(operation.origin.data(), bytes), operation.target);
  Copy(Buffer::OfBytes(found, bytes), operation.result);
}

}  // namespace

void Apply(const Operation& operation, Locks& locks) {
  if (operation.opcode == Opcode::kPut) return Move(operation.origin, operation.target);
  if (operation.opcode == Opcode::kGet) return Move(operation.target, operation.result);
  const Accumulating atomically(locks);
  if (operation.opcode == Opcode::kSwap) return CompareAndSwap(operation);
  if (operation.opcode == Opcode::kFetch) Move(operation.target, operation.result);
  if (operation.op == MPI_REPLACE) return Move(operation.origin, operation.target);
  if (operation.op != MPI_NO_OP) Combine(operation);
}

}  // namespace ingot::rma
