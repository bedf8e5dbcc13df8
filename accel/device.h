// What the core asks of an accelerator's memory. Only a build that links one defines these, so
// callers ask Accelerator::kLinked first. A failure throws an Error that names the driver's call.
//
// `near` is any address in device memory; work is done on its device, whichever the program has
// made current.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "core/base/memory_kind.h"
#include "mpi.h"

namespace ingot::accel {

// Memory that goes back to a pool when its last user has gone.
using Block = std::shared_ptr<std::byte[]>;

// Host memory that the device can reach by itself.
Block Pinned(const void* near, size_t bytes);
// Null if the device has no room.
Block Beside(const void* near, size_t bytes);

// On the GPU of that number, counting round; it starts the driver. For benchmarks.
Block OnGpu(int number, size_t bytes);

// `count` pieces of device memory, each of `bytes`, and `stride` apart.
struct Run {
  std::byte* first;
  int64_t bytes;
  int64_t count;
  int64_t stride;
};

// Copies that go on in the background, in order. `packed` may be in any memory.
class Copier {
 public:
  static std::unique_ptr<Copier> On(const void* near);
  // Waits for what has started.
  virtual ~Copier() = default;

  virtual void Gather(std::span<const Run> from, std::byte* packed) = 0;
  virtual void Scatter(const std::byte* packed, std::span<const Run> to) = 0;
  virtual bool Done() = 0;
  virtual void Wait() = 0;
};

struct Number {
  enum Kind : char { kSigned = 's', kUnsigned = 'u', kFloat = 'f' };

  Kind kind;
  int bytes;
};

// out[i] = left[i] OP right[i], with the host's bits. False, with nothing written, if the device
// cannot do it.
bool Reduce(MPI_Op op, Number number, const std::byte* left, const std::byte* right, std::byte* out,
            int64_t count);

// How another process on this node finds a buffer.
struct Ticket {
  uint64_t id;  // Of the allocation; never repeated in its process.
  uint64_t base;
  uint64_t size;
  uint64_t address;
  std::array<char, 64> handle;
};

// Nothing, or null, if such memory cannot be shared.
std::optional<Ticket> Share(const std::byte* data, size_t bytes);
Block Redeem(const void* near, int owner, const Ticket& ticket);

// Nothing unless a network adapter can reach the buffer.
std::optional<DeviceMemory> ForAdapter(const std::byte* data, size_t bytes, bool adapter_writes);
// Makes what an adapter has finished writing visible to the device's kernels.
void FlushAdapterWrites(const void* near);

}  // namespace ingot::accel
