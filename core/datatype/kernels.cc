#include "core/datatype/kernels.h"

#include <cfloat>
#include <type_traits>

#include "core/base/bytes.h"

namespace ingot {
namespace {

#if LDBL_MANT_DIG == 113
using Quad = long double;
#else
using Quad = __float128;
#endif

template <class T>
struct Complex {
  friend Complex operator+(Complex a, Complex b) {
    return {a.real + b.real, a.imaginary + b.imaginary};
  }
  friend Complex operator*(Complex a, Complex b) {
    return {a.real * b.real - a.imaginary * b.imaginary,
            a.real * b.imaginary + a.imaginary * b.real};
  }

  T real;
  T imaginary;
};

// Small unsigned types would be promoted to int, where overflow is undefined.
template <class T>
using Wide = std::conditional_t<(sizeof(T) < sizeof(unsigned)), unsigned, T>;

template <class T>
T Sum(T a, T b) {
  return a + b;
}
template <class T>
T Product(T a, T b) {
  return Wide<T>(a) * b;
}
template <class T>
T Min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
T Max(T a, T b) {
  return b > a ? b : a;
}
template <class T>
T BitAnd(T a, T b) {
  return a & b;
}
template <class T>
T BitOr(T a, T b) {
  return a | b;
}
template <class T>
T BitXor(T a, T b) {
  return a ^ b;
}
template <class T>
T And(T a, T b) {
  return a != 0 && b != 0;
}
template <class T>
T Or(T a, T b) {
  return a != 0 || b != 0;
}
template <class T>
T Xor(T a, T b) {
  return (a != 0) != (b != 0);
}

// Loads and stores go through memcpy, as buffers may be unaligned.
template <class T, T (*Combine)(T, T)>
[[gnu::always_inline]] inline void Loop(const void* left, const void* right, void* out,
                                        int64_t count) {
  if (count == 1) return Store(out, Combine(Load<T>(left), Load<T>(right)));
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int64_t at = 0; at < count * int64_t{sizeof(T)}; at += sizeof(T)) {
    Store(static_cast<char*>(out) + at, Combine(Load<T>(static_cast<const char*>(left) + at),
                                                Load<T>(static_cast<const char*>(right) + at)));
  }
}

template <class T, int kStride>
[[gnu::always_inline]] inline void PackLoop(const void* __restrict from, void* __restrict to,
                                            int64_t count) {
  for (int64_t at = 0; at < count * int64_t{sizeof(T)}; at += sizeof(T))
    Store(static_cast<char*>(to) + at, Load<T>(static_cast<const char*>(from) + at * kStride));
}

// A loop for each set of instructions. One is chosen at run time, so that one binary serves all
// nodes, and every choice gives the same bits. On aarch64 the plain one has NEON.
template <auto kLoop>
struct Compiled;

template <class... Arguments, void (*kLoop)(Arguments...)>
struct Compiled<kLoop> {
  static void Plain(Arguments... arguments) { kLoop(arguments...); }
#ifdef __x86_64__
  [[gnu::target("avx2")]] static void Avx2(Arguments... arguments) { kLoop(arguments...); }
  [[gnu::target("avx512f")]] static void Avx512(Arguments... arguments) { kLoop(arguments...); }
#endif

  static auto Fastest() -> void (*)(Arguments...) {
#ifdef __x86_64__
    // Earlier processors with AVX-512 slow their clocks for it, and lack this extension.
    if (__builtin_cpu_supports("avx512vbmi2")) return Avx512;
    if (__builtin_cpu_supports("avx2")) return Avx2;
#endif
    return Plain;
  }
};

template <class T, T (*Combine)(T, T)>
Kernel Fastest() {
  if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) {
    return Compiled<Loop<T, Combine>>::Fastest();
  } else {
    return Compiled<Loop<T, Combine>>::Plain;
  }
}

template <class T>
Packer ForStride(int64_t stride) {
  if (stride == 2 * sizeof(T)) return Compiled<PackLoop<T, 2>>::Fastest();
  if (stride == 3 * sizeof(T)) return Compiled<PackLoop<T, 3>>::Fastest();
  return stride == 4 * sizeof(T) ? Compiled<PackLoop<T, 4>>::Fastest() : nullptr;
}

// Field by field, since the padding of a pair is not part of its buffer.
template <class Value, class Index, bool kMax>
void Locate(const void* left, const void* right, void* out, int64_t count) {
  using Item = Located<Value, Index>;
  constexpr size_t kIndexAt = offsetof(Item, index);
  for (size_t at = 0; at < count * sizeof(Item); at += sizeof(Item)) {
    const char* a = static_cast<const char*>(left) + at;
    const char* b = static_cast<const char*>(right) + at;
    const auto x = Load<Value>(a);
    const auto y = Load<Value>(b);
    const bool second = x == y ? Load<Index>(b + kIndexAt) < Load<Index>(a + kIndexAt)
                        : kMax ? y > x
                               : y < x;
    Store(static_cast<char*>(out) + at + kIndexAt, Load<Index>((second ? b : a) + kIndexAt));
    Store(static_cast<char*>(out) + at, second ? y : x);
  }
}

template <class Value, class Index>
Kernel ForPair(MPI_Op op) {
  if (op == MPI_MINLOC) return Locate<Value, Index, false>;
  return op == MPI_MAXLOC ? Locate<Value, Index, true> : nullptr;
}

template <class T>
Kernel ForField(MPI_Op op) {
  if (op == MPI_SUM) return Fastest<T, Sum<T>>();
  return op == MPI_PROD ? Fastest<T, Product<T>>() : nullptr;
}

// `Wrapping` does the sums and products: for a signed integer, its unsigned twin.
template <class T, class Wrapping = T>
Kernel ForOrdered(MPI_Op op) {
  if (op == MPI_MIN) return Fastest<T, Min<T>>();
  return op == MPI_MAX ? Fastest<T, Max<T>>() : ForField<Wrapping>(op);
}

template <class T, class Unsigned>
Kernel ForInteger(MPI_Op op, Family family) {
  if (family == Family::kInteger || family == Family::kByte) {
    if (op == MPI_BAND) return Fastest<Unsigned, BitAnd<Unsigned>>();
    if (op == MPI_BOR) return Fastest<Unsigned, BitOr<Unsigned>>();
    if (op == MPI_BXOR) return Fastest<Unsigned, BitXor<Unsigned>>();
  }
  if (family == Family::kInteger || family == Family::kLogical) {
    if (op == MPI_LAND) return Compiled<Loop<Unsigned, And<Unsigned>>>::Plain;
    if (op == MPI_LOR) return Compiled<Loop<Unsigned, Or<Unsigned>>>::Plain;
    if (op == MPI_LXOR) return Compiled<Loop<Unsigned, Xor<Unsigned>>>::Plain;
  }
  return family == Family::kInteger ? ForOrdered<T, Unsigned>(op) : nullptr;
}

}  // namespace

Packer FindPacker(int64_t bytes, int64_t stride) {
  if (bytes == sizeof(uint32_t)) return ForStride<uint32_t>(stride);
  return bytes == sizeof(uint64_t) ? ForStride<uint64_t>(stride) : nullptr;
}

Kernel FindKernel(MPI_Op op, const Datatype& type) {
  using enum Arithmetic;
  // clang-format off
  switch (type.arithmetic) {
    case kInt8: return ForInteger<int8_t, uint8_t>(op, type.family);
    case kInt16: return ForInteger<int16_t, uint16_t>(op, type.family);
    case kInt32: return ForInteger<int32_t, uint32_t>(op, type.family);
    case kInt64: return ForInteger<int64_t, uint64_t>(op, type.family);
    case kInt128: return ForInteger<__int128_t, __uint128_t>(op, type.family);
    case kUint8: return ForInteger<uint8_t, uint8_t>(op, type.family);
    case kUint16: return ForInteger<uint16_t, uint16_t>(op, type.family);
    case kUint32: return ForInteger<uint32_t, uint32_t>(op, type.family);
    case kUint64: return ForInteger<uint64_t, uint64_t>(op, type.family);
    case kFloat: return ForOrdered<float>(op);
    case kDouble: return ForOrdered<double>(op);
    case kLongDouble: return ForOrdered<long double>(op);
    case kQuad: return ForOrdered<Quad>(op);
    case kFloatComplex: return ForField<Complex<float>>(op);
    case kDoubleComplex: return ForField<Complex<double>>(op);
    case kLongDoubleComplex: return ForField<Complex<long double>>(op);
    case kQuadComplex: return ForField<Complex<Quad>>(op);
    case kFloatInt: return ForPair<float, int>(op);
    case kDoubleInt: return ForPair<double, int>(op);
    case kLongInt: return ForPair<long, int>(op);
    case kIntInt: return ForPair<int, int>(op);
    case kShortInt: return ForPair<short, int>(op);
    case kLongDoubleInt: return ForPair<long double, int>(op);
    case kFloatFloat: return ForPair<float, float>(op);
    case kDoubleDouble: return ForPair<double, double>(op);
    case kNone: break;
  }
  // clang-format on
  return nullptr;
}

}  // namespace ingot
