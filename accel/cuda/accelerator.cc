#include "accel/cuda/accelerator.h"

#include <sys/wait.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "accel/cuda/context.h"
#include "core/base/bytes.h"
#include "core/base/settings.h"

namespace ingot::accel {
namespace {

Component Unusable(std::string reason, std::string fix, bool absent) {
  return {.name = "cuda", .problem = {std::move(reason), std::move(fix)}, .absent = absent};
}

Component NoDriver() {
  return Unusable("there is no NVIDIA driver (" + LoadDriver() + ")",
                  "on a GPU node, install it, or add its folder to LD_LIBRARY_PATH", true);
}

// What the result of starting the driver means.
Component Verdict(CUresult started) {
  switch (started) {
    case CUDA_SUCCESS:
      return {.name = "cuda", .usable = true};
    case CUDA_ERROR_STUB_LIBRARY:
      return Unusable("libcuda.so.1 is the toolkit's stub library, not a driver",
                      "take the toolkit's stubs folder out of LD_LIBRARY_PATH",
                      access("/proc/driver/nvidia/version", F_OK) != 0);
    case CUDA_ERROR_NO_DEVICE:
      return Unusable("the driver finds no CUDA device",
                      "on a GPU node, check CUDA_VISIBLE_DEVICES and the job's GPU request", true);
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return Unusable(
          absl::StrCat("driver mismatch: libcuda.so.1 does not fit the kernel's NVIDIA "
                       "module (",
                       DescribeFailure("cuInit", started), ")"),
          "reboot after a driver upgrade, or take a compat folder out of LD_LIBRARY_PATH", false);
    case CUDA_ERROR_SYSTEM_NOT_READY:
      return Unusable("the GPUs are not ready (" + DescribeFailure("cuInit", started) + ")",
                      "start nvidia-fabricmanager", false);
    default:
      return Unusable(DescribeFailure("cuInit", started), "see nvidia-smi and the kernel's log",
                      false);
  }
}

// Before the driver has started, this says that it has not.
CUresult CountDevices(int* count) {
  const CUresult result = cuDeviceGetCount(count);
  return result == CUDA_SUCCESS && *count == 0 ? CUDA_ERROR_NO_DEVICE : result;
}

CUresult Start(int* count) {
  const CUresult result = cuInit(0);
  return result == CUDA_SUCCESS ? CountDevices(count) : result;
}

// Starts the driver in a child, unless the program has done so.
CUresult TryStarting() {
  int count = 0;
  if (const CUresult known = CountDevices(&count);
      known == CUDA_SUCCESS || known == CUDA_ERROR_STUB_LIBRARY) {
    return known;
  }
  auto pipe = platform::MakePipe();
  const pid_t child = pipe.ok() ? fork() : -1;
  if (child < 0) return Start(&count);
  if (child == 0)
    _exit(platform::WriteAll(pipe->second.get(), AsBytes(Start(&count))).ok() ? 0 : 1);
  pipe->second = {};
  const std::string answer = platform::ReadAll(pipe->first.get()).value_or("");
  waitpid(child, nullptr, 0);
  return answer.size() == sizeof(CUresult) ? Load<CUresult>(answer.data()) : CUDA_ERROR_UNKNOWN;
}

std::string GpuDirectOf(CUdevice device) {
  std::vector<const char*> ways;
  if (DeviceAttribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED, device) != 0) {
    if (DeviceAttribute(CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, device) != 0)
      ways.push_back("dma-buf");
    if (HasPeerMemoryModule()) ways.push_back("peermem");
  }
  return ways.empty() ? "no" : absl::StrJoin(ways, " or ");
}

Device DescribeGpu(int ordinal, int count) {
  Device gpu{.name = absl::StrCat("gpu", ordinal)};
  CUdevice device = 0;
  char model[256] = "";
  size_t memory = 0;
  int version = 0;
  cuDeviceGet(&device, ordinal);
  cuDeviceGetName(model, sizeof model, device);
  cuDeviceTotalMem(&memory, device);
  cuDriverGetVersion(&version);
  std::vector<std::string> peers;
  for (int other = 0; other < count; ++other) {
    CUdevice peer = 0;
    int reaches = 0;
    if (other != ordinal && cuDeviceGet(&peer, other) == CUDA_SUCCESS)
      cuDeviceCanAccessPeer(&reaches, device, peer);
    if (reaches != 0) peers.push_back(absl::StrCat("gpu", other));
  }
  gpu.facts = {{"model", model},
               {"memory", absl::StrCat(memory >> 20, " MiB")},
               {"driver", absl::StrCat(version / 1000, ".", version % 1000 / 10)},
               {"peer access", peers.empty() ? "none" : absl::StrJoin(peers, " ")},
               {"gpudirect", GpuDirectOf(device)}};
  if (const int node = PlaceOf(device).memory_node; node >= 0)
    gpu.facts.emplace_back("memory node", absl::StrCat(node));
  if (DeviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device) == CU_COMPUTEMODE_PROHIBITED)
    gpu.problem = {"its compute mode is Prohibited", "run nvidia-smi -c DEFAULT"};
  return gpu;
}

// CU_CTX_SYNC_MEMOPS, which CUDA 12.0 lacks.
constexpr unsigned kSyncMemops = 0x80;

// cuMemcpy and cuMemset may return before the device has the data, and Ingot's streams do not
// wait for theirs. The attribute ends that; what was started before it must be waited for. VMM
// memory refuses the attribute, and needs the same flag on its whole context.
void OrderAfterPlainCopies(const void* address) {
  const Entered context(address);
  unsigned flags = 0;
  const bool known = cuCtxGetFlags(&flags) == CUDA_SUCCESS;
  if (known && (flags & kSyncMemops) != 0) return;
  const unsigned yes = 1;
  if (cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, OnDevice(address)) !=
          CUDA_SUCCESS &&
      known) {
#if CUDA_VERSION >= 12010
    static_assert(kSyncMemops == CU_CTX_SYNC_MEMOPS);
    cuCtxSetFlags(flags | kSyncMemops);
#endif
  }
  INGOT_CUDA(cuStreamSynchronize, CU_STREAM_LEGACY);
}

}  // namespace

Component CudaAccelerator::Probe() {
  if (!LoadDriver().empty()) return NoDriver();
  int count = 0;
  Component found = Verdict(Start(&count));
  for (int ordinal = 0; found.usable && ordinal < count; ++ordinal)
    found.devices.push_back(DescribeGpu(ordinal, count));
  return found;
}

Component CudaAccelerator::Open(bool examine) {
  if (const auto settings = Settings::FromEnvironment(); settings.ok() && !settings->cuda)
    return Unusable("INGOT_CUDA is 0", "unset it", true);
  if (!LoadDriver().empty()) return NoDriver();
  has_driver_ = true;
  return Verdict(examine ? TryStarting() : CUDA_SUCCESS);
}

bool CudaAccelerator::Usable() {
  static const bool usable = Open(true).usable;
  return usable;
}

bool CudaAccelerator::HasDriver() {
  static const bool has = [] {
    int count = 0;
    const CUresult result = Open(false).usable ? CountDevices(&count) : CUDA_ERROR_NO_DEVICE;
    return result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_INITIALIZED;
  }();
  return has;
}

MemoryKind CudaAccelerator::AskDriver(const void* address, bool for_use) {
  unsigned type = 0;
  unsigned managed = 0;
  unsigned ordered = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_SYNC_MEMOPS};
  void* answers[] = {&type, &managed, &ordered};
  // It fails at once in a program that has not started the driver.
  if (cuPointerGetAttributes(std::size(asked), asked, answers, OnDevice(address)) != CUDA_SUCCESS ||
      (type != CU_MEMORYTYPE_DEVICE && managed == 0)) {
    return MemoryKind::kHost;
  }
  if (for_use && ordered == 0) OrderAfterPlainCopies(address);
  return MemoryKind::kDevice;
}

}  // namespace ingot::accel
