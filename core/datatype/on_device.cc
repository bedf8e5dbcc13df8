#include "core/datatype/on_device.h"

#include <cstring>

namespace ingot {
namespace {

constexpr int64_t kStagedPiece = 1 << 20;

// A kernel can reach pinned memory, as scattered data needs. The driver would stage a small copy
// too, and more slowly.
accel::Block StageFor(const Buffer& on_device, int64_t bytes) {
  if (on_device.dense() && bytes > 64 << 10) return nullptr;
  return accel::Pinned(on_device.first(), std::min(bytes, kStagedPiece));
}

std::optional<accel::Number> NumberOf(const Datatype& basic, MPI_Op op) {
  using enum Arithmetic;
  const auto bytes = static_cast<int>(basic.size());
  const Arithmetic kind = basic.arithmetic;
  if (kind >= kInt8 && kind <= kInt64) return accel::Number{accel::Number::kSigned, bytes};
  if (kind >= kUint8 && kind <= kUint64) return accel::Number{accel::Number::kUnsigned, bytes};
  if (kind == kFloat || kind == kDouble) return accel::Number{accel::Number::kFloat, bytes};
  if ((kind == kFloatComplex || kind == kDoubleComplex) && op == MPI_SUM)
    return accel::Number{accel::Number::kFloat, bytes / 2};
  return std::nullopt;
}

// The buffer itself, or a copy of it in memory of the same kind as `like`.
class Operand {
 public:
  Operand(const Buffer& original, const Buffer& like, bool read) : buffer_(original) {
    if (original.kind == like.kind && (!like.on_device() || original.dense())) return;
    const Datatype& type = like.on_device() ? *original.type->basic : *original.type;
    buffer_ = copy_.emplace(original.bytes() / type.size(), type, like).buffer();
    if (read) Copy(original, buffer_);
  }

  const Buffer& buffer() const { return buffer_; }

 private:
  std::optional<Scratch> copy_;
  Buffer buffer_;
};

bool ReduceByKernel(MPI_Op op, const Buffer& left, const Buffer& right, const Buffer& out) {
  const auto number = NumberOf(*out.type->basic, op);
  if (!number) return false;
  const Operand a(left, out, true);
  const Operand b(right, out, true);
  const Operand c(out, out, false);
  // A copy is on the host if it is small, or if the device is full.
  if (!a.buffer().on_device() || !b.buffer().on_device() || !c.buffer().on_device() ||
      !accel::Reduce(op, *number, a.buffer().data(), b.buffer().data(), c.buffer().data(),
                     out.bytes() / number->bytes)) {
    return false;
  }
  Copy(c.buffer(), out);
  return true;
}

}  // namespace

std::vector<accel::Run> RunsOf(const Buffer& buffer, int64_t offset, int64_t bytes) {
  if (buffer.dense()) return {{buffer.data() + offset, bytes, 1, 0}};
  std::vector<accel::Run> runs;
  auto add = [&](int64_t place, int64_t length, int64_t count, int64_t stride) {
    runs.push_back({buffer.At(place), length, count, count == 1 ? 0 : stride});
  };
  WalkRepeated(buffer.type->layout, buffer.type->extent, 0, offset, bytes, add);
  return runs;
}

void PackFromDevice(const Buffer& from, int64_t offset, int64_t bytes, std::byte* to) {
  if (bytes == 0) return;
  const accel::Block stage = StageFor(from, bytes);
  const auto copier = accel::Copier::On(from.first());
  for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
    piece = stage ? std::min(bytes - done, kStagedPiece) : bytes;
    copier->Gather(RunsOf(from, offset + done, piece), stage ? stage.get() : to);
    copier->Wait();
    if (stage) std::memcpy(to + done, stage.get(), piece);
  }
}

void UnpackToDevice(const std::byte* from, int64_t offset, int64_t bytes, const Buffer& to) {
  if (bytes == 0) return;
  const accel::Block stage = StageFor(to, bytes);
  const auto copier = accel::Copier::On(to.first());
  for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
    piece = stage ? std::min(bytes - done, kStagedPiece) : bytes;
    if (stage) std::memcpy(stage.get(), from + done, piece);
    copier->Scatter(stage ? stage.get() : from, RunsOf(to, offset + done, piece));
    copier->Wait();
  }
}

void CopyOnDevice(const Buffer& from, const Buffer& to, int64_t bytes) {
  if (to.contiguous()) return PackFromDevice(from, 0, bytes, to.data());
  if (from.contiguous()) return UnpackToDevice(from.data(), 0, bytes, to);
  if (!from.on_device() || !to.on_device() || (!from.dense() && !to.dense())) {
    const Scratch packed(bytes, Predefined(MPI_BYTE),
                         from.on_device() && to.on_device() ? to : Buffer{});
    Copy(from, packed.buffer());
    return Copy(packed.buffer(), to);
  }
  const auto copier = accel::Copier::On((to.dense() ? from : to).first());
  to.dense() ? copier->Gather(RunsOf(from, 0, bytes), to.data())
             : copier->Scatter(from.data(), RunsOf(to, 0, bytes));
  copier->Wait();
}

void ReduceOnDevice(const Reduction& reduction, const Buffer& left, const Buffer& right,
                    const Buffer& out) {
  if (reduction.user == nullptr && out.on_device() &&
      ReduceByKernel(reduction.op, left, right, out))
    return;
  const Buffer host{};
  const Operand a(left, host, true);
  const Operand b(right, host, true);
  const Operand c(out, host, false);
  reduction.Apply(a.buffer(), b.buffer(), c.buffer());
  Copy(c.buffer(), out);
}

}  // namespace ingot
