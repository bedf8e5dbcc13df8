// Predefined reductions on the GPU.
#include <algorithm>

#include "accel/cuda/context.h"
#include "accel/cuda/ptx.h"

namespace ingot::accel {

bool Reduce(MPI_Op op, Number number, const std::byte* left, const std::byte* right, std::byte* out,
            int64_t count) {
  constexpr int64_t kMostBlocks = 4096;
  if ((OnDevice(left) | OnDevice(right) | OnDevice(out)) % number.bytes != 0) return false;
  Stream stream(out);
  const Entered context(stream.context());
  if (&Context::Owning(left) != &*context || &Context::Owning(right) != &*context) return false;
  const std::string ptx = ReductionPtx(op, number);
  CUfunction kernel = ptx.empty() ? nullptr : context->Compiled(ptx);
  if (kernel == nullptr) return false;
  void* arguments[] = {&left, &right, &out, &count};
  INGOT_CUDA(cuLaunchKernel, kernel, std::min(count / kThreadsPerBlock + 1, kMostBlocks), 1, 1,
             kThreadsPerBlock, 1, 1, 0, stream.Use(), arguments, nullptr);
  stream.Wait();
  return true;
}

}  // namespace ingot::accel
