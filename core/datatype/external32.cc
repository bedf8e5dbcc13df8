#include "core/datatype/external32.h"

#include <algorithm>
#include <bit>
#include <cfloat>

#include "core/base/error.h"

namespace ingot {
namespace {

// One number; a complex element is two.
struct Scalar {
  explicit Scalar(const Datatype& element)
      : parts(element.family == Family::kComplex ? 2 : 1),
        native(element.size() / parts),
        external(native) {
    MPI_Datatype handle = element.basic->predefined;
    if (handle == MPI_LONG || handle == MPI_UNSIGNED_LONG) external = 4;
    if (handle == MPI_WCHAR) external = 2;
    is_signed = handle == MPI_LONG;
    extended = LDBL_MANT_DIG == 64 && (element.arithmetic == Arithmetic::kLongDouble ||
                                       element.arithmetic == Arithmetic::kLongDoubleComplex);
  }

  int64_t parts;
  int64_t native;
  int64_t external;
  bool is_signed = false;
  bool extended = false;  // x87's format, which has to become IEEE's 128 bits.
};

template <class From, class To>
void Recast(std::byte* value) {
  Store(value, static_cast<To>(Load<From>(value)));
}

void Swap(const std::byte* from, int64_t bytes, std::byte* to) {
  std::endian::native == std::endian::little ? std::reverse_copy(from, from + bytes, to)
                                             : std::copy_n(from, bytes, to);
}

void Encode(const Scalar& scalar, const std::byte* native, std::byte* external) {
  std::byte value[16] = {};
  std::copy_n(native, scalar.native, value);
#if LDBL_MANT_DIG == 64
  if (scalar.extended) Recast<long double, __float128>(value);
#endif
  if (scalar.external < scalar.native) {
    const int64_t whole = scalar.native == 8 ? Load<int64_t>(value) : Load<int32_t>(value);
    const int64_t half = int64_t{1} << (8 * scalar.external - 1);
    Require(scalar.is_signed ? whole >= -half && whole < half : whole >= 0 && whole < 2 * half,
            MPI_ERR_CONVERSION, "the value ", whole, " does not fit in external32's ",
            scalar.external, " bytes; use a type of fixed width, such as MPI_INT64_T");
    scalar.external == 4 ? Store(value, static_cast<uint32_t>(whole))
                         : Store(value, static_cast<uint16_t>(whole));
  }
  Swap(value, scalar.external, external);
}

void Decode(const Scalar& scalar, const std::byte* external, std::byte* native) {
  std::byte value[16] = {};
  Swap(external, scalar.external, value);
#if LDBL_MANT_DIG == 64
  if (scalar.extended) Recast<__float128, long double>(value);
#endif
  if (scalar.external == 2 && scalar.native == 4) Recast<uint16_t, uint32_t>(value);
  if (scalar.external == 4 && scalar.native == 8)
    scalar.is_signed ? Recast<int32_t, int64_t>(value) : Recast<uint32_t, uint64_t>(value);
  std::copy_n(value, scalar.native, native);
}

// Calls `visit(scalar, elements)` for each run of the type signature.
template <class Visit>
void EachRun(const Datatype& type, int64_t count, Visit& visit) {
  if (type.size() == 0) return;
  if (type.members.empty()) return visit(Scalar(type), count);
  if (type.members.size() == 1)
    return EachRun(*type.members[0].type, count * type.members[0].count, visit);
  for (int64_t i = 0; i < count; ++i) {
    for (const auto& [repeats, member] : type.members) EachRun(*member, repeats, visit);
  }
}

}  // namespace

int64_t External32Size(const Datatype& type) {
  if (type.size() == 0) return 0;
  if (type.members.empty()) return Scalar(type).external * Scalar(type).parts;
  int64_t size = 0;
  for (const auto& [repeats, member] : type.members) size += repeats * External32Size(*member);
  return size;
}

void ToExternal32(const Buffer& from, std::byte* external) {
  const Scratch packed(from.bytes(), Predefined(MPI_BYTE));
  Copy(from, packed.buffer());
  const std::byte* native = packed.buffer().address;
  auto encode = [&](const Scalar& scalar, int64_t elements) {
    for (int64_t i = 0; i < elements * scalar.parts;
         ++i, native += scalar.native, external += scalar.external)
      Encode(scalar, native, external);
  };
  EachRun(*from.type, from.count, encode);
}

int64_t FromExternal32(const std::byte* external, int64_t bytes, const Buffer& to) {
  const Scratch packed(to.bytes(), Predefined(MPI_BYTE));
  std::byte* native = packed.buffer().address;
  auto decode = [&](const Scalar& scalar, int64_t elements) {
    const int64_t whole = std::min(elements, bytes / (scalar.external * scalar.parts));
    bytes = whole < elements ? 0 : bytes - whole * scalar.external * scalar.parts;
    for (int64_t i = 0; i < whole * scalar.parts;
         ++i, native += scalar.native, external += scalar.external)
      Decode(scalar, external, native);
  };
  EachRun(*to.type, to.count, decode);
  const int64_t decoded = native - packed.buffer().address;
  Copy(packed.buffer().Slice(0, decoded), to);
  return decoded;
}

}  // namespace ingot
