#include "core/datatype/op.h"

#include <algorithm>
#include <climits>

#include "core/base/library_lock.h"
#include "core/datatype/on_device.h"

namespace ingot {
namespace {

void CallUser(const UserOp& op, const Buffer& in, const Buffer& inout) {
  MPI_Datatype handle = in.type->handle();
  // The caller has pinned or kept the operation and the type, and neither changes once made.
  const LibraryLock::Released released;
  if (op.wide != nullptr) {
    MPI_Count count = in.count;
    return op.wide(in.address, inout.address, &count, &handle);
  }
  for (int64_t first = 0; first < in.count; first += INT_MAX) {
    int count = static_cast<int>(std::min<int64_t>(in.count - first, INT_MAX));
    op.narrow(in.Slice(first, count).address, inout.Slice(first, count).address, &count, &handle);
  }
}

}  // namespace

void Reduction::Apply(const Buffer& left, const Buffer& right, const Buffer& out) const {
  if (out.bytes() == 0) return;
  if constexpr (Accelerator::kLinked) {
    if (left.on_device() || right.on_device() || out.on_device())
      return ReduceOnDevice(*this, left, right, out);
  }
  if (user != nullptr) {
    Copy(right, out);
    return CallUser(*user, left, out);
  }
  const Datatype& basic = *out.type->basic;
  const int64_t items = out.type == &basic ? out.count : out.bytes() / basic.size();
  if (out.type == &basic || (out.contiguous() && basic.gapless)) {
    return kernel(left.data(), right.data(), out.data(), items);
  }
  // A derived type with gaps: compute on plain arrays of its one basic type.
  const Scratch a(items, basic);
  const Scratch b(items, basic);
  Copy(left, a.buffer());
  Copy(right, b.buffer());
  kernel(a.buffer().address, b.buffer().address, b.buffer().address, items);
  Copy(b.buffer(), out);
}

}  // namespace ingot
