#include "core/datatype/buffer.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/datatype/kernels.h"
#include "core/datatype/on_device.h"

namespace ingot {
namespace {

// Moves runs between a buffer and packed bytes, in the direction that `kPacking` says.
template <bool kPacking>
struct Mover {
  static constexpr uint64_t kRunsAhead = 256;
  void operator()(int64_t place, int64_t bytes, int64_t count, int64_t stride) {
    if (kPacking && count >= 32) {
      if (const Packer packer = FindPacker(bytes, stride)) {
        packer(buffer.At(place), packed, count);
        packed += count * bytes;
        return;
      }
    }
    switch (bytes) {
      case 1:
        return Runs<1>(place, bytes, count, stride);
      case 4:
        return Runs<4>(place, bytes, count, stride);
      case 8:
        return Runs<8>(place, bytes, count, stride);
      case 16:
        return Runs<16>(place, bytes, count, stride);
      default:
        return Runs<0>(place, bytes, count, stride);
    }
  }

  // A size that the compiler knows turns each memcpy into a load and a store.
  template <int64_t kKnownSize>
  void Runs(int64_t place, int64_t bytes, int64_t count, int64_t stride) {
    if (kKnownSize != 0) bytes = kKnownSize;
    const Buffer whole = buffer;
    std::byte* at = packed;
    const auto move_one = [&] {
      std::memcpy(kPacking ? at : whole.At(place), kPacking ? whole.At(place) : at, bytes);
      place += stride;
      at += bytes;
    };
    // The processor's own prefetching stops at each page.
    const auto ahead = static_cast<uint64_t>(stride) * kRunsAhead;
    for (; kKnownSize != 0 && count >= 4; count -= 4) {
      __builtin_prefetch(whole.At(static_cast<int64_t>(place + ahead)));
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) move_one();
    }
    for (; count > 0; --count) move_one();
    packed = at;
  }

  const Buffer& buffer;
  std::byte* packed;
};

// Below this, a kernel's launch costs more than the trip to the host.
constexpr int64_t kSmallestOnDevice = 16 << 10;

template <class Memory>
MemoryKind Allocate(Memory& memory, int64_t bytes, const Buffer& like) {
  if constexpr (Accelerator::kLinked) {
    if (like.on_device() && bytes >= kSmallestOnDevice)
      memory = Memory(accel::Beside(like.first(), bytes));
    if (memory != nullptr) return MemoryKind::kDevice;
  }
  memory = TakeFromPool(bytes);
  return MemoryKind::kHost;
}

}  // namespace

void PackScattered(Buffer from, int64_t offset, int64_t bytes, std::byte* to) {
  if constexpr (Accelerator::kLinked) {
    if (from.on_device()) return PackFromDevice(from, offset, bytes, to);
  }
  Mover<true> mover{from, to};
  WalkRepeated(from.type->layout, from.type->extent, 0, offset, bytes, mover);
}

void UnpackScattered(const std::byte* from, int64_t offset, int64_t bytes, const Buffer& to) {
  if constexpr (Accelerator::kLinked) {
    if (to.on_device()) return UnpackToDevice(from, offset, bytes, to);
  }
  Mover<false> mover{to, const_cast<std::byte*>(from)};
  WalkRepeated(to.type->layout, to.type->extent, 0, offset, bytes, mover);
}

void CopyScattered(Buffer from, Buffer to) {
  if (from.address == to.address && from.type == to.type) return;
  const int64_t bytes = std::min(from.bytes(), to.bytes());
  if constexpr (Accelerator::kLinked) {
    if (bytes != 0 && (from.on_device() || to.on_device())) return CopyOnDevice(from, to, bytes);
  }
  if (to.contiguous()) return Pack(from, 0, bytes, to.data());
  if (from.contiguous()) return Unpack(from.data(), 0, bytes, to);
  std::byte piece[8192];
  for (int64_t offset = 0; offset < bytes; offset += sizeof piece) {
    const int64_t length = std::min<int64_t>(sizeof piece, bytes - offset);
    Pack(from, offset, length, piece);
    Unpack(piece, offset, length, to);
  }
}

Scratch::Scratch(int64_t count, const Datatype& type, const Buffer& like)
    : buffer_{nullptr, count, &type} {
  if (count == 0 || type.size() == 0) return;
  constexpr int64_t kAlignment = alignof(std::max_align_t);
  const int64_t last = CheckedProduct(count - 1, type.extent);
  // A user's operation may assign whole structs, trailing padding included.
  const int64_t item = type.true_extent + kAlignment;
  // The lowest byte keeps its alignment relative to the buffer's address.
  const int64_t lowest = (type.true_lower_bound + std::min<int64_t>(last, 0)) & -kAlignment;
  buffer_.kind = Allocate(memory_, CheckedSum(std::abs(last), item + kAlignment), like);
  buffer_.address = memory_.get();
  buffer_.address = buffer_.At(-lowest);
}

}  // namespace ingot
