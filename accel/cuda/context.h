// What Ingot keeps in each of the program's contexts. It makes none of its own.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "accel/cuda/imports.h"
#include "accel/device.h"

// Throws an Error that names the function, if it fails.
#define INGOT_CUDA(function, ...) ::ingot::accel::CheckCall(#function, function(__VA_ARGS__))

namespace ingot::accel {

// "NAME failed: CUDA_ERROR_...".
std::string DescribeFailure(const char* function, CUresult result);
void CheckCall(const char* function, CUresult result);

inline CUdeviceptr OnDevice(const void* address) { return reinterpret_cast<uintptr_t>(address); }

// 0 for one that the driver does not know.
int DeviceAttribute(CUdevice_attribute attribute, CUdevice device);
bool HasPeerMemoryModule();
platform::PciPlace PlaceOf(CUdevice device);

// Idle memory, by size. Allocating and pinning take milliseconds, and freeing stalls the device.
struct Pool {
  std::multimap<size_t, std::byte*> idle;
  size_t idle_bytes = 0;
};

// Never destroyed: the program may have destroyed the context, and everything here with it.
struct Context {
  static Context& Owning(const void* address);

  // The one entry of a PTX module; null if the driver cannot compile it.
  CUfunction Compiled(const std::string& ptx);

  CUcontext handle;
  CUdevice device;
  platform::PciPlace place;
  std::vector<CUstream> idle_streams;
  std::map<std::string, CUfunction> kernels;
  Pool pinned;
  Pool beside;
};

// Makes a context current, and puts the program's back afterwards. It also guards all of this
// folder's state, as reductions run outside the library lock.
class Entered {
 public:
  explicit Entered(const void* near);
  explicit Entered(Context& context);
  Entered(const Entered&) = delete;
  ~Entered();

  Context* operator->() const { return &context_; }
  Context& operator*() const { return context_; }

 private:
  std::lock_guard<std::recursive_mutex> lock_;
  Context& context_;
  bool pushed_;
};

// Borrowed from a context. It never waits for the program's own streams.
class Stream {
 public:
  explicit Stream(const void* near);
  Stream(const Stream&) = delete;
  ~Stream();

  Context& context() const { return *context_; }
  // For work that is about to be queued.
  CUstream Use();
  bool Done();
  void Wait();

 private:
  Context* context_;
  CUstream stream_ = nullptr;
  bool busy_ = false;
};

}  // namespace ingot::accel
