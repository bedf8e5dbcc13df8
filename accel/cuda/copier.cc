// Moves runs of device memory to and from packed bytes: a few by the copy engines, many by a
// kernel.
#include <algorithm>
#include <bit>

#include "accel/cuda/context.h"
#include "accel/cuda/ptx.h"

namespace ingot::accel {
namespace {

constexpr size_t kFewRuns = 3;  // A piece of a vector: part of a block, whole ones, and a part.
constexpr size_t kRowsPerLaunch = 4096;
constexpr uint64_t kBlocksPerLaunch = 4096;

bool IsHostMemory(const std::byte* address) {
  unsigned type = 0;
  CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* answer = &type;
  INGOT_CUDA(cuPointerGetAttributes, 1, &asked, &answer, OnDevice(address));
  return type != CU_MEMORYTYPE_DEVICE;
}

class CudaCopier final : public Copier {
 public:
  explicit CudaCopier(const void* near) : stream_(near) {}

  void Gather(std::span<const Run> from, std::byte* packed) override { Move(from, packed, true); }
  void Scatter(const std::byte* packed, std::span<const Run> to) override {
    Move(to, packed, false);
  }
  bool Done() override { return stream_.Done(); }
  void Wait() override { stream_.Wait(); }

 private:
  void Move(std::span<const Run> runs, const std::byte* packed, bool gathering) {
    const Entered context(stream_.context());
    const bool dense = runs.size() == 1 && runs[0].count == 1;
    // Within a device, a 2-D copy may refuse a pitch that the driver did not choose.
    const bool two_dimensional = !dense && IsHostMemory(packed);
    const int64_t most_pitch = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH, context->device);
    const auto one_call = [&](const Run& run) {
      return run.count == 1 ||
             (two_dimensional && run.stride >= run.bytes && run.stride <= most_pitch);
    };
    const bool simple = runs.size() <= kFewRuns && std::ranges::all_of(runs, one_call);
    if (!simple && ByKernel(runs, packed, gathering)) return;
    for (const Run& run : runs) {
      const int64_t calls = one_call(run) ? 1 : run.count;
      for (int64_t i = 0; i < calls; ++i) {
        ByEngine({run.first + i * run.stride, run.bytes, run.count / calls, run.stride},
                 packed + i * run.bytes, gathering);
      }
      packed += run.bytes * run.count;
    }
  }

  void ByEngine(const Run& run, const std::byte* packed, bool gathering) {
    const CUdeviceptr from = OnDevice(gathering ? run.first : packed);
    const CUdeviceptr to = OnDevice(gathering ? packed : run.first);
    if (run.count == 1) return INGOT_CUDA(cuMemcpyAsync, to, from, run.bytes, stream_.Use());
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = from,
                             .srcPitch = static_cast<size_t>(gathering ? run.stride : run.bytes),
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = to,
                             .dstPitch = static_cast<size_t>(gathering ? run.bytes : run.stride),
                             .WidthInBytes = static_cast<size_t>(run.bytes),
                             .Height = static_cast<size_t>(run.count)};
    INGOT_CUDA(cuMemcpy2DAsync, &copy, stream_.Use());
  }

  // The address under which this context's kernels reach some memory, or 0.
  CUdeviceptr ForKernels(const std::byte* address) {
    CUdeviceptr reached = 0;
    if (!IsHostMemory(address))
      return Context::Owning(address).device == stream_.context().device ? OnDevice(address) : 0;
    return cuMemHostGetDevicePointer(&reached, const_cast<std::byte*>(address), 0) == CUDA_SUCCESS
               ? reached
               : 0;
  }

  bool ByKernel(std::span<const Run> runs, const std::byte* packed, bool gathering) {
    CUdeviceptr at = ForKernels(packed);
    if (at == 0) return false;
    uint64_t alignment = at | 8;
    for (const Run& run : runs) alignment |= OnDevice(run.first) | run.bytes | run.stride;
    const int unit = 1 << std::countr_zero(alignment);
    CUfunction kernel = stream_.context().Compiled(CopyPtx(unit));
    if (kernel == nullptr) return false;
    if (table_ == nullptr) table_ = Pinned(runs[0].first, kRowsPerLaunch * sizeof(Rows));
    CUdeviceptr table = ForKernels(table_.get());
    if (table == 0) return false;

    while (!runs.empty()) {
      stream_.Wait();  // An earlier launch may still be reading the table.
      const size_t count = std::min(runs.size(), kRowsPerLaunch);
      auto* rows = reinterpret_cast<Rows*>(table_.get());
      uint64_t most_units = 0;
      for (const Run& run : runs.first(count)) {
        const uint64_t width = run.bytes / unit;
        const uint64_t units = width * run.count;
        *rows++ = gathering ? Rows{OnDevice(run.first), at, width, units, run.stride, run.bytes}
                            : Rows{at, OnDevice(run.first), width, units, run.bytes, run.stride};
        at += units * unit;
        most_units = std::max(most_units, units);
      }
      void* arguments[] = {&table};
      const unsigned threads = most_units <= 32 ? 32 : kThreadsPerBlock;
      INGOT_CUDA(cuLaunchKernel, kernel,
                 std::min(most_units / threads, kBlocksPerLaunch / count) + 1, count, 1, threads, 1,
                 1, 0, stream_.Use(), arguments, nullptr);
      runs = runs.subspan(count);
    }
    return true;
  }

  Block table_;  // Outlives the stream's work.
  Stream stream_;
};

}  // namespace

std::unique_ptr<Copier> Copier::On(const void* near) { return std::make_unique<CudaCopier>(near); }

}  // namespace ingot::accel
