// A test double of the CUDA driver, strict where the real one is: the processor faults on device
// memory, copies complete late, contexts are checked, small allocations share pages, and freed
// addresses come back with new ids.
//
//   CUDA_DOUBLE_INIT_ERROR   what cuInit returns
//   CUDA_DOUBLE_REFUSE       functions that always fail, separated by commas
//   CUDA_DOUBLE_GPUDIRECT    the kernel can pin device memory, as with nvidia_peermem
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>

struct CUstream_st {
  CUcontext context;
  unsigned long long context_id;
  std::deque<std::function<void()>> queue;
  int polls = 0;
};

struct CUctx_st {
  unsigned long long id = 0;      // 0 while it is not active.
  CUresult fault = CUDA_SUCCESS;  // A kernel's, which sticks.
  CUstream_st legacy{this};
  unsigned flags = 0;
};

namespace ingot::cuda_double {

inline constexpr int kDevices = 2;

enum class Origin : uint8_t { kPlain, kImported, kManaged, kPool, kVirtual, kPinned };

struct Allocation {
  CUdeviceptr base;
  size_t size;
  Origin origin;
  CUcontext context;
  unsigned long long id;
  std::byte* bytes;  // Where the double itself reaches them.
  int fd = -1;
  size_t offset = 0;  // In that file.
  bool synchronous = false;
  std::pair<int, CUdeviceptr> exporter;
};

// Thrown with the result that the call should return.
void Demand(bool holds, CUresult otherwise = CUDA_ERROR_INVALID_VALUE);

// Runs the body of a driver function, if the driver has started and the call is not set to fail.
CUresult Call(const char* function, const std::function<void()>& body);

CUcontext Current();  // It demands one.
CUcontext Primary(int device);
int DeviceOf(CUcontext context);
bool GpuDirect();
inline constexpr size_t kDeviceBytes = size_t{16} << 30;

Allocation* Find(CUdeviceptr address);
// The bytes behind any address. Those of an allocation must lie within it.
std::byte* Resolve(CUdeviceptr address, size_t bytes);
void FreeAllIn(CUcontext context);

// It demands that the stream is of the current context.
CUstream Checked(CUstream stream);
void Drain(CUstream stream);

}  // namespace ingot::cuda_double
