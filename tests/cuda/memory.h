// Buffers in each kind of memory, for the CUDA test program.
#pragma once

#include <functional>
#include <string>

#include "accel/cuda/imports.h"
#include "tests/mpi/support.h"

#define ASSERT_CUDA(call) ASSERT_EQ(call, CUDA_SUCCESS)

namespace ingot::test {

enum class Where : uint8_t { kHost, kPinned, kDevice, kManaged, kPool, kVirtual };
inline constexpr Where kEverywhere[] = {Where::kHost,    Where::kPinned, Where::kDevice,
                                        Where::kManaged, Where::kPool,   Where::kVirtual};

// Whether this rank's device was chosen before MPI_Init, as TEST_DEVICE_FIRST=1 asks.
extern const bool device_chosen_first;
// Ranks take the node's GPUs in turn.
CUdevice OwnDevice();

// Makes a device's primary context current for a while. MPI is always called with none.
class InContext {
 public:
  explicit InContext(CUdevice device = OwnDevice());
  InContext(const InContext&) = delete;
  ~InContext();
};

// `size` bytes at any alignment, between guard bytes.
class Memory {
 public:
  Memory(Where where, size_t size, size_t misalignment = 0, CUdevice device = OwnDevice());
  template <class T>
  Memory(Where where, const std::vector<T>& values) : Memory(where, values.size() * sizeof(T)) {
    Write(values.data());
  }
  Memory(const Memory&) = delete;
  ~Memory();

  uint8_t* data() const { return reinterpret_cast<uint8_t*>(base_ + offset_); }
  int size() const { return static_cast<int>(size_); }

  // With a plain cuMemcpy, which may return early, and no more.
  void Write(const void* from) const;
  void Fill(uint64_t seed) const;
  // It also checks the guards.
  template <class T = uint8_t>
  std::vector<T> Read() const {
    std::vector<T> values(size_ / sizeof(T));
    ReadInto(values.data());
    return values;
  }

 private:
  void Allocate();
  void ReadInto(void* to) const;

  Where where_;
  CUdevice device_;
  size_t size_;
  size_t offset_;
  size_t whole_;
  CUdeviceptr base_ = 0;
};

std::vector<uint8_t> Pattern(size_t size, uint64_t seed);

// The test double's controls. With a real driver there are none.
bool OnDouble();
long Calls(const char* function);
void FailCall(const char* function, long nth = 1);

}  // namespace ingot::test
