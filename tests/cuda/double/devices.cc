// Starting the driver, its devices and their contexts, and the controls that tests have over it.
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tests/cuda/double/driver.h"

namespace ingot::cuda_double {
namespace {

struct State {
  std::recursive_mutex mutex;
  pid_t started_in = 0;  // A forked child cannot use its parent's driver.
  unsigned long long contexts_made = 0;
  std::array<CUctx_st, kDevices> primaries;
  std::map<std::string, long> calls;
  std::map<std::string, long> fails_at;
};

State& TheState() {
  static auto* state = new State;
  return *state;
}

thread_local std::vector<CUcontext> context_stack;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

void Demand(bool holds, CUresult otherwise) {
  if (!holds) throw otherwise;
}

CUresult Call(const char* function, const std::function<void()>& body) {
  static const auto* refused = new std::string("," + Variable("CUDA_DOUBLE_REFUSE") + ",");
  State& state = TheState();
  const std::lock_guard lock(state.mutex);
  if (state.started_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  std::string name = function;
  name = name.substr(0, name.find("_v"));
  if (refused->find("," + name + ",") != std::string::npos) return CUDA_ERROR_NOT_SUPPORTED;
  if (++state.calls[name] == state.fails_at[name]) return CUDA_ERROR_ECC_UNCORRECTABLE;
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const CUresult result) {
    return result;
  }
}

CUcontext Current() {
  Demand(!context_stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
  CUcontext context = context_stack.back();
  Demand(context->id != 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  Demand(context->fault == CUDA_SUCCESS, context->fault);
  return context;
}

CUcontext Primary(int device) {
  Demand(device >= 0 && device < kDevices, CUDA_ERROR_INVALID_DEVICE);
  return &TheState().primaries[device];
}

int DeviceOf(CUcontext context) { return static_cast<int>(context - Primary(0)); }

bool GpuDirect() { return !Variable("CUDA_DOUBLE_GPUDIRECT").empty(); }

}  // namespace ingot::cuda_double

using namespace ingot::cuda_double;

extern "C" {

[[gnu::visibility("default")]] long double_calls(const char* function) {
  const std::lock_guard lock(TheState().mutex);
  return TheState().calls[function];
}

// The `nth` call from now fails.
[[gnu::visibility("default")]] void double_fail(const char* function, long nth) {
  const std::lock_guard lock(TheState().mutex);
  TheState().fails_at[function] = TheState().calls[function] + nth;
}

CUresult cuInit(unsigned) {
  const std::lock_guard lock(TheState().mutex);
  if (const int error = std::atoi(Variable("CUDA_DOUBLE_INIT_ERROR").c_str()))
    return static_cast<CUresult>(error);
  if (TheState().started_in == 0) TheState().started_in = getpid();
  return Call(__func__, [] {});
}

CUresult cuGetErrorName(CUresult error, const char** name) {
#define NAMED(result) \
  { result, #result }
  static const std::map<CUresult, const char*> names = {
      NAMED(CUDA_ERROR_ECC_UNCORRECTABLE),     NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),
      NAMED(CUDA_ERROR_INVALID_CONTEXT),       NAMED(CUDA_ERROR_INVALID_HANDLE),
      NAMED(CUDA_ERROR_INVALID_VALUE),         NAMED(CUDA_ERROR_NOT_SUPPORTED),
      NAMED(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)};
  *name = names.contains(error) ? names.at(error) : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
  *version = 12040;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return Call(__func__, [&] { *count = kDevices; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return Call(__func__, [&] { *device = DeviceOf(Primary(ordinal)); });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  return Call(__func__, [&] { std::snprintf(name, room, "Test double"); });
}

CUresult cuDeviceGetPCIBusId(char* id, int room, CUdevice device) {
  return Call(__func__, [&] { std::snprintf(id, room, "FFFF:%02X:00.0", device); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return Call(__func__, [&] { *bytes = kDeviceBytes; });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice one, CUdevice other) {
  return Call(__func__, [&] { *can = one != other; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  return Call(__func__, [&] {
    switch (attribute) {
      case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
        *value = INT32_MAX;
        return;
      case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
      case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
      case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED:
      case CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED:
      case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS:
        *value = 1;
        return;
      default:
        *value = 0;
    }
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return Call(__func__, [&] {
    *context = Primary(device);
    if ((*context)->id == 0)
      (*context)->id = (*context)->legacy.context_id = ++TheState().contexts_made;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return Call(__func__, [&] {
    *flags = 0;
    *active = Primary(device)->id != 0;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return Call(__func__, [&] {
    FreeAllIn(Primary(device));
    Primary(device)->id = 0;
    Primary(device)->flags = 0;
    Primary(device)->fault = CUDA_SUCCESS;
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return Call(__func__, [&] { Demand((*id = context->id) != 0, CUDA_ERROR_CONTEXT_IS_DESTROYED); });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return Call(__func__, [&] { *flags = Current()->flags; });
}

[[gnu::visibility("default")]] CUresult cuCtxSetFlags(unsigned flags) {
  return Call(__func__, [&] { Current()->flags = flags; });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return Call(__func__, [&] { context_stack.push_back(context); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return Call(__func__, [&] {
    Demand(!context_stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
    *context = context_stack.back();
    context_stack.pop_back();
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return Call(__func__, [&] { *context = context_stack.empty() ? nullptr : context_stack.back(); });
}

CUresult cuFlushGPUDirectRDMAWrites(CUflushGPUDirectRDMAWritesTarget,
                                    CUflushGPUDirectRDMAWritesScope) {
  return Call(__func__, [] { Current(); });
}

}  // extern "C"
