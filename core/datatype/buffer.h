// Typed data somewhere in memory: what every operation sends, receives or reduces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "accel/device.h"
#include "accel/selected.h"
#include "core/base/bytes.h"
#include "core/base/memory_kind.h"
#include "core/datatype/datatype.h"
#include "core/datatype/scratch_pool.h"

namespace ingot {

struct Buffer {
  // A buffer of the program's, which may be on a device.
  static Buffer Of(const void* address, int64_t count, const Datatype& type) {
    return {static_cast<std::byte*>(const_cast<void*>(address)), count, &type,
            count != 0 ? Accelerator::KindOf(reinterpret_cast<const void*>(
                             reinterpret_cast<uintptr_t>(address) + type.true_lower_bound))
                       : MemoryKind::kHost};
  }
  static Buffer OfBytes(const void* address, int64_t bytes) {
    return {static_cast<std::byte*>(const_cast<void*>(address)), bytes, &Predefined(MPI_BYTE)};
  }

  int64_t bytes() const { return count * type->size(); }
  bool on_device() const { return Accelerator::kLinked && kind != MemoryKind::kHost; }
  // If so, its bytes start at data().
  bool dense() const { return type->gapless || (count <= 1 && type->layout.dense()); }
  // Dense, and the processor may copy it.
  bool contiguous() const { return dense() && !on_device(); }
  std::byte* data() const { return At(type->layout.offset); }
  // The lowest byte of its first item.
  std::byte* first() const { return At(type->true_lower_bound); }
  // A dense buffer as bytes.
  Buffer Flat() const { return {data(), bytes(), &Predefined(MPI_BYTE), kind}; }

  Buffer Slice(int64_t first, int64_t items) const {
    return {At(first * type->extent), items, type, kind};
  }

  // In integers, as MPI_BOTTOM is null.
  std::byte* At(int64_t offset) const {
    return reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(address) + offset);
  }

  std::byte* address;
  int64_t count;
  const Datatype* type;
  MemoryKind kind = MemoryKind::kHost;
};

// By value, so that a caller's buffer can stay in registers.
void PackScattered(Buffer from, int64_t offset, int64_t bytes, std::byte* to);
void UnpackScattered(const std::byte* from, int64_t offset, int64_t bytes, const Buffer& to);
void CopyScattered(Buffer from, Buffer to);

// Each moves the part [offset, offset + bytes) of the buffer's packed form.
[[gnu::always_inline]] inline void Pack(const Buffer& from, int64_t offset, int64_t bytes,
                                        std::byte* to) {
  if (!from.contiguous())
    return PackScattered({from.address, from.count, from.type, from.kind}, offset, bytes, to);
  CopyBytes(to, from.At(from.type->layout.offset + offset), bytes);
}

[[gnu::always_inline]] inline void Unpack(const std::byte* from, int64_t offset, int64_t bytes,
                                          const Buffer& to) {
  if (!to.contiguous()) return UnpackScattered(from, offset, bytes, to);
  CopyBytes(to.At(to.type->layout.offset + offset), from, bytes);
}

// Copies as much of `from` as fits in `to`. They are the same buffer, or do not overlap.
[[gnu::always_inline]] inline void Copy(const Buffer& from, const Buffer& to) {
  if (!from.contiguous() || !to.contiguous())
    return CopyScattered({from.address, from.count, from.type, from.kind},
                         {to.address, to.count, to.type, to.kind});
  if (from.data() != to.data())
    CopyBytes(to.data(), from.data(), std::min(from.bytes(), to.bytes()));
}

// Uninitialised memory for `count` items of a type, laid out as the type says. It is on the device
// of `like` if that pays and there is room, and otherwise on the host.
class Scratch {
 public:
  Scratch(int64_t count, const Datatype& type, const Buffer& like = {});
  const Buffer& buffer() const { return buffer_; }

 private:
  std::conditional_t<Accelerator::kLinked, accel::Block, PooledBlock> memory_;
  Buffer buffer_;
};

}  // namespace ingot
