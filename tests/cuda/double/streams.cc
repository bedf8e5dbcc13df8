// Work is done as late as the real driver is allowed to do it: only when it is waited for.
#include <cstring>
#include <vector>

#include "tests/cuda/double/driver.h"

namespace ingot::cuda_double {
namespace {

constexpr int kPollsPerStep = 3;
constexpr unsigned kSyncMemops = 0x80;

bool IsOnDevice(CUdeviceptr address) {
  return Find(address) != nullptr && Find(address)->origin != Origin::kPinned;
}

void Step(CUstream stream) {
  const auto work = std::move(stream->queue.front());
  stream->queue.pop_front();
  work();
}

void QueueRows(CUstream stream, CUdeviceptr to, size_t to_pitch, CUdeviceptr from,
               size_t from_pitch, size_t width, size_t rows) {
  const size_t from_span = (rows - 1) * from_pitch + width;
  const size_t to_span = (rows - 1) * to_pitch + width;
  Resolve(to, to_span);
  const std::byte* source = Resolve(from, from_span);
  // Memory that is not pinned is read before the call returns.
  std::vector<std::byte> staged(source, source + (Find(from) == nullptr ? from_span : 0));
  stream->queue.emplace_back([=, staged = std::move(staged)] {
    const std::byte* in = staged.empty() ? Resolve(from, from_span) : staged.data();
    std::byte* out = Resolve(to, to_span);
    for (size_t row = 0; row < rows; ++row)
      std::memmove(out + row * to_pitch, in + row * from_pitch, width);
  });
}

}  // namespace

CUstream Checked(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return &Current()->legacy;
  Demand(stream->context_id == Current()->id, CUDA_ERROR_INVALID_HANDLE);
  return stream;
}

void Drain(CUstream stream) {
  while (!stream->queue.empty()) Step(stream);
}

}  // namespace ingot::cuda_double

using namespace ingot::cuda_double;

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return Call(__func__, [&] {
    static auto* streams = new std::deque<CUstream_st>;
    *stream = &streams->emplace_back(CUstream_st{Current(), Current()->id});
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return Call(__func__, [&] { Drain(Checked(stream)); });
}

CUresult cuStreamQuery(CUstream stream) {
  return Call(__func__, [&] {
    stream = Checked(stream);
    if (!stream->queue.empty() && ++stream->polls % kPollsPerStep == 0) Step(stream);
    Demand(stream->queue.empty(), CUDA_ERROR_NOT_READY);
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call(__func__, [&] { QueueRows(Checked(stream), to, 0, from, 0, bytes, 1); });
}

// Towards a device, it may return before the data is there.
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return Call(__func__, [&] {
    QueueRows(Checked(nullptr), to, 0, from, 0, bytes, 1);
    if (!IsOnDevice(to) || Find(to)->synchronous || (Current()->flags & kSyncMemops) != 0)
      Drain(Checked(nullptr));
  });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return Call(__func__, [&] {
    Demand(copy->srcMemoryType == CU_MEMORYTYPE_UNIFIED &&
           copy->dstMemoryType == CU_MEMORYTYPE_UNIFIED);
    for (const size_t pitch : {copy->srcPitch, copy->dstPitch})
      Demand(pitch >= copy->WidthInBytes && pitch <= INT32_MAX);
    // Within a device the real one may refuse pitches that it did not choose.
    Demand(!IsOnDevice(copy->srcDevice) || !IsOnDevice(copy->dstDevice));
    QueueRows(Checked(stream), copy->dstDevice, copy->dstPitch, copy->srcDevice, copy->srcPitch,
              copy->WidthInBytes, copy->Height);
  });
}

}  // extern "C"
