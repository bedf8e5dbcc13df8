// Typed data somewhere in memory: what every operation sends, receives or reduces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "accel/selected.h"
#include "core/base/bytes.h"
#include "core/base/memory_kind.h"
#include "core/datatype/datatype.h"

namespace ingot {

struct Buffer {
  // A buffer of the program's, which may be on a device.
  static Buffer Of(const void* address, int64_t count, const Datatype& type) {
    return {static_cast<std::byte*>(const_cast<void*>(address)), count, &type,
            Accelerator::KindOf(address)};
  }
  static Buffer OfBytes(const void* address, int64_t bytes) {
    return {static_cast<std::byte*>(const_cast<void*>(address)), bytes, &Predefined(MPI_BYTE)};
  }

  int64_t bytes() const { return count * type->size(); }
  // If so, its bytes start at data(), and the processor may copy them.
  bool contiguous() const {
    return (type->gapless || (count <= 1 && type->layout.dense())) && kind == MemoryKind::kHost;
  }
  std::byte* data() const { return At(type->layout.offset); }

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
void Copy(const Buffer& from, const Buffer& to);

// Uninitialised host memory for `count` items of a type, laid out as the type says.
class Scratch {
 public:
  Scratch(int64_t count, const Datatype& type);
  const Buffer& buffer() const { return buffer_; }

 private:
  std::unique_ptr<std::byte[]> memory_;
  Buffer buffer_;
};

}  // namespace ingot
