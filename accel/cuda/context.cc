#include "accel/cuda/context.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "absl/strings/ascii.h"
#include "core/base/error.h"

namespace ingot::accel {
namespace {

constexpr size_t kSmallestBlock = 64 << 10;
constexpr size_t kMostIdlePinned = 64 << 20;
constexpr size_t kMostIdleBeside = 256 << 20;

std::recursive_mutex& TheMutex() {
  static auto* mutex = new std::recursive_mutex;
  return *mutex;
}

// A handle comes back after its context has been reset or destroyed; an id does not.
std::optional<unsigned long long> IdOf(CUcontext context) {
  unsigned long long id = 0;
  const CUresult result = cuCtxGetId(context, &id);
  if (result == CUDA_ERROR_NOT_FOUND) return reinterpret_cast<uintptr_t>(context);
  return result == CUDA_SUCCESS ? std::optional(id) : std::nullopt;
}

CUcontext PrimaryContext(CUdevice device) {
  static auto* retained = new std::map<CUdevice, CUcontext>;
  CUcontext& context = (*retained)[device];
  if (context == nullptr || !IdOf(context)) INGOT_CUDA(cuDevicePrimaryCtxRetain, &context, device);
  return context;
}

// A large reduction needs its scratch on every call, so that stays while the device has room.
size_t MostIdleBeside(size_t largest) {
  size_t unused = 0;
  size_t total = 0;
  if (2 * largest <= kMostIdleBeside || cuMemGetInfo(&unused, &total) != CUDA_SUCCESS)
    return kMostIdleBeside;
  return std::max(kMostIdleBeside, std::min(unused / 4, 2 * largest + kMostIdleBeside));
}

// Sizes are rounded up by an eighth at most, so that similar requests share blocks.
template <class Allocate, class Free>
Block Lend(Context& context, Pool& pool, size_t (*idle_limit)(size_t largest), size_t bytes,
           Allocate allocate, Free release) {
  const size_t step = std::max(std::bit_floor(bytes) / 8, kSmallestBlock);
  const size_t size = std::max<size_t>((bytes + step - 1) / step, 1) * step;
  std::byte* memory = nullptr;
  if (const auto idle = pool.idle.extract(size)) {
    memory = idle.mapped();
    pool.idle_bytes -= size;
  } else if (memory = allocate(size); memory == nullptr) {
    return nullptr;
  }
  return {memory, [=, &context, &pool](std::byte* returned) {
            const Entered entered(context);
            const size_t most_idle =
                idle_limit(std::max(size, pool.idle.empty() ? 0 : pool.idle.rbegin()->first));
            if (size > most_idle) return release(returned, size);
            for (pool.idle_bytes += size; pool.idle_bytes > most_idle;) {
              const auto largest = pool.idle.extract(std::prev(pool.idle.end()));
              pool.idle_bytes -= largest.key();
              release(largest.mapped(), largest.key());
            }
            pool.idle.emplace(size, returned);
          }};
}

}  // namespace

std::string DescribeFailure(const char* function, CUresult result) {
  const char* name = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS) name = nullptr;
  return absl::StrCat(function,
                      " failed: ", name != nullptr ? name : absl::StrCat("error ", result));
}

void CheckCall(const char* function, CUresult result) {
  if (result == CUDA_SUCCESS) return;
  Fail(result == CUDA_ERROR_OUT_OF_MEMORY ? MPI_ERR_NO_MEM : MPI_ERR_OTHER,
       DescribeFailure(function, result));
}

int DeviceAttribute(CUdevice_attribute attribute, CUdevice device) {
  int value = 0;
  return cuDeviceGetAttribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

bool HasPeerMemoryModule() {
  static const bool loaded = access("/sys/module/nvidia_peermem", F_OK) == 0 ||
                             access("/sys/module/nv_peer_mem", F_OK) == 0;
  return loaded;
}

platform::PciPlace PlaceOf(CUdevice device) {
  char id[32] = "";
  if (cuDeviceGetPCIBusId(id, sizeof id, device) != CUDA_SUCCESS) return {};
  return platform::PciPlace::Of("/sys/bus/pci/devices/" + absl::AsciiStrToLower(id));
}

Context& Context::Owning(const void* address) {
  static auto* contexts = new std::map<unsigned long long, Context>;
  CUcontext handle = nullptr;
  int ordinal = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void* answers[] = {&handle, &ordinal};
  INGOT_CUDA(cuPointerGetAttributes, std::size(asked), asked, answers, OnDevice(address));
  CUdevice device = 0;
  INGOT_CUDA(cuDeviceGet, &device, ordinal);
  // Pool and VMM memory belong to no context.
  if (handle == nullptr) handle = PrimaryContext(device);
  const auto id = IdOf(handle);
  Require(id.has_value(), MPI_ERR_BUFFER, "cuCtxGetId failed: the buffer's context has gone");
  const auto [entry, is_new] = contexts->try_emplace(*id, Context{handle, device});
  if (is_new) entry->second.place = PlaceOf(device);
  return entry->second;
}

CUfunction Context::Compiled(const std::string& ptx) {
  const auto [entry, is_new] = kernels.try_emplace(ptx);
  CUmodule module = nullptr;
  if (is_new && (cuModuleLoadData(&module, ptx.c_str()) != CUDA_SUCCESS ||
                 cuModuleGetFunction(&entry->second, module, "run") != CUDA_SUCCESS)) {
    entry->second = nullptr;
  }
  return entry->second;
}

// If the push fails, so does the next call, which reports it.
Entered::Entered(const void* near)
    : lock_(TheMutex()),
      context_(Context::Owning(near)),
      pushed_(cuCtxPushCurrent(context_.handle) == CUDA_SUCCESS) {}

Entered::Entered(Context& context)
    : lock_(TheMutex()),
      context_(context),
      pushed_(cuCtxPushCurrent(context_.handle) == CUDA_SUCCESS) {}

Entered::~Entered() {
  CUcontext popped = nullptr;
  if (pushed_) cuCtxPopCurrent(&popped);
}

Stream::Stream(const void* near) {
  const Entered context(near);
  context_ = &*context;
  if (context->idle_streams.empty()) {
    INGOT_CUDA(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  } else {
    stream_ = context->idle_streams.back();
    context->idle_streams.pop_back();
  }
}

Stream::~Stream() {
  const Entered context(*context_);
  if (busy_) cuStreamSynchronize(stream_);
  context->idle_streams.push_back(stream_);
}

CUstream Stream::Use() {
  busy_ = true;
  return stream_;
}

bool Stream::Done() {
  if (!busy_) return true;
  const Entered context(*context_);
  const CUresult result = cuStreamQuery(stream_);
  if (result != CUDA_ERROR_NOT_READY) CheckCall("cuStreamQuery", result);
  busy_ = result != CUDA_SUCCESS;
  return !busy_;
}

void Stream::Wait() {
  if (!busy_) return;
  const Entered context(*context_);
  INGOT_CUDA(cuStreamSynchronize, stream_);
  busy_ = false;
}

// Plain anonymous memory, unlike the driver's own, can stay registered with a network adapter.
Block Pinned(const void* near, size_t bytes) {
  const auto allocate = [](size_t size) {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    const CUresult result = cuMemHostRegister(memory, size, CU_MEMHOSTREGISTER_DEVICEMAP);
    if (result != CUDA_SUCCESS) munmap(memory, size);
    CheckCall("cuMemHostRegister", result);
    return static_cast<std::byte*>(memory);
  };
  const Entered context(near);
  return Lend(
      *context, context->pinned, [](size_t) { return kMostIdlePinned; }, bytes, allocate,
      [](std::byte* memory, size_t size) {
        cuMemHostUnregister(memory);
        munmap(memory, size);
      });
}

Block OnGpu(int number, size_t bytes) {
  int count = 0;
  CUdevice device = 0;
  CUdeviceptr memory = 0;
  Require(LoadDriver().empty(), MPI_ERR_OTHER, "there is no NVIDIA driver");
  INGOT_CUDA(cuInit, 0);
  INGOT_CUDA(cuDeviceGetCount, &count);
  INGOT_CUDA(cuDeviceGet, &device, number % std::max(count, 1));
  Context primary{PrimaryContext(device)};
  const Entered entered(primary);
  INGOT_CUDA(cuMemAlloc, &memory, bytes);
  return {reinterpret_cast<std::byte*>(memory), [](std::byte* freed) {
            const Entered context(freed);
            cuMemFree(OnDevice(freed));
          }};
}

Block Beside(const void* near, size_t bytes) {
  const auto allocate = [](size_t size) {
    CUdeviceptr memory = 0;
    return cuMemAlloc(&memory, size) == CUDA_SUCCESS ? reinterpret_cast<std::byte*>(memory)
                                                     : nullptr;
  };
  const Entered context(near);
  return Lend(*context, context->beside, MostIdleBeside, bytes, allocate,
              [](std::byte* memory, size_t) { cuMemFree(OnDevice(memory)); });
}

}  // namespace ingot::accel
