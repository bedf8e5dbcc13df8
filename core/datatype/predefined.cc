#include <bit>
#include <cstddef>
#include <type_traits>

#include "core/datatype/datatype.h"
#include "core/datatype/kernels.h"

namespace ingot {

Datatype* predefined_types[256];

namespace {

using enum Arithmetic;
using enum Family;

void Enter(Ref<Datatype> type, MPI_Datatype handle, const char* name, Family family,
           Arithmetic arithmetic) {
  type->predefined = handle;
  type->committed = true;
  type->basic = type.get();
  type->family = family;
  type->arithmetic = arithmetic;
  type->annotations.name = name;
  predefined_types[reinterpret_cast<uintptr_t>(handle) - kFirstTypeHandle] = type.Leak();
}

void Basic(MPI_Datatype handle, const char* name, int64_t size, Family family,
           Arithmetic arithmetic) {
  Ref<Datatype> type = Make<Datatype>();
  type->layout.size = type->extent = type->true_extent = size;
  type->alignment = family == kComplex ? size / 2 : size;
  type->elements = 1;
  type->gapless = true;
  Enter(std::move(type), handle, name, family, arithmetic);
}

template <class T>
void Integer(MPI_Datatype handle, const char* name, Family family = kInteger) {
  const int first = static_cast<int>(std::is_signed_v<T> ? kInt8 : kUint8);
  Basic(handle, name, sizeof(T), family,
        static_cast<Arithmetic>(first + std::countr_zero(sizeof(T))));
}

template <class Value, class Index>
void Pair(MPI_Datatype handle, const char* name, MPI_Datatype value, MPI_Datatype index,
          Arithmetic arithmetic) {
  using Both = Located<Value, Index>;
  const TypeBlock blocks[] = {{1, 0, &Predefined(value)},
                              {1, offsetof(Both, index), &Predefined(index)}};
  Enter(MakeBlocks(blocks, true), handle, name, kPair, arithmetic);
}

#define NAMED(handle) handle, #handle

void DefineForC() {
  Integer<char>(NAMED(MPI_CHAR));  // The standard does not reduce it, but programs do.
  Integer<signed char>(NAMED(MPI_SIGNED_CHAR));
  Integer<unsigned char>(NAMED(MPI_UNSIGNED_CHAR));
  Integer<short>(NAMED(MPI_SHORT));
  Integer<unsigned short>(NAMED(MPI_UNSIGNED_SHORT));
  Integer<int>(NAMED(MPI_INT));
  Integer<unsigned>(NAMED(MPI_UNSIGNED));
  Integer<long>(NAMED(MPI_LONG));
  Integer<unsigned long>(NAMED(MPI_UNSIGNED_LONG));
  Integer<long long>(NAMED(MPI_LONG_LONG_INT));
  Integer<unsigned long long>(NAMED(MPI_UNSIGNED_LONG_LONG));
  Integer<int8_t>(NAMED(MPI_INT8_T));
  Integer<int16_t>(NAMED(MPI_INT16_T));
  Integer<int32_t>(NAMED(MPI_INT32_T));
  Integer<int64_t>(NAMED(MPI_INT64_T));
  Integer<uint8_t>(NAMED(MPI_UINT8_T));
  Integer<uint16_t>(NAMED(MPI_UINT16_T));
  Integer<uint32_t>(NAMED(MPI_UINT32_T));
  Integer<uint64_t>(NAMED(MPI_UINT64_T));
  Integer<MPI_Aint>(NAMED(MPI_AINT));
  Integer<MPI_Count>(NAMED(MPI_COUNT));
  Integer<MPI_Offset>(NAMED(MPI_OFFSET));
  Integer<bool>(NAMED(MPI_C_BOOL), kLogical);
  Integer<bool>(NAMED(MPI_CXX_BOOL), kLogical);
  Integer<uint8_t>(NAMED(MPI_BYTE), kByte);
  Integer<uint8_t>(NAMED(MPI_PACKED), kOpaque);
  Integer<wchar_t>(NAMED(MPI_WCHAR), kOpaque);
  Basic(NAMED(MPI_FLOAT), 4, kReal, kFloat);
  Basic(NAMED(MPI_DOUBLE), 8, kReal, kDouble);
  Basic(NAMED(MPI_LONG_DOUBLE), sizeof(long double), kReal, kLongDouble);
  Basic(NAMED(MPI_C_COMPLEX), 8, kComplex, kFloatComplex);
  Basic(NAMED(MPI_CXX_FLOAT_COMPLEX), 8, kComplex, kFloatComplex);
  Basic(NAMED(MPI_C_DOUBLE_COMPLEX), 16, kComplex, kDoubleComplex);
  Basic(NAMED(MPI_CXX_DOUBLE_COMPLEX), 16, kComplex, kDoubleComplex);
  Basic(NAMED(MPI_C_LONG_DOUBLE_COMPLEX), 2 * sizeof(long double), kComplex, kLongDoubleComplex);
  Basic(NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX), 2 * sizeof(long double), kComplex, kLongDoubleComplex);
  Pair<float, int>(NAMED(MPI_FLOAT_INT), MPI_FLOAT, MPI_INT, kFloatInt);
  Pair<double, int>(NAMED(MPI_DOUBLE_INT), MPI_DOUBLE, MPI_INT, kDoubleInt);
  Pair<long, int>(NAMED(MPI_LONG_INT), MPI_LONG, MPI_INT, kLongInt);
  Pair<int, int>(NAMED(MPI_2INT), MPI_INT, MPI_INT, kIntInt);
  Pair<short, int>(NAMED(MPI_SHORT_INT), MPI_SHORT, MPI_INT, kShortInt);
  Pair<long double, int>(NAMED(MPI_LONG_DOUBLE_INT), MPI_LONG_DOUBLE, MPI_INT, kLongDoubleInt);
}

// With the sizes that gfortran gives them.
void DefineForFortran() {
  Integer<char>(NAMED(MPI_CHARACTER));
  Integer<int32_t>(NAMED(MPI_INTEGER));
  Integer<int8_t>(NAMED(MPI_INTEGER1));
  Integer<int16_t>(NAMED(MPI_INTEGER2));
  Integer<int32_t>(NAMED(MPI_INTEGER4));
  Integer<int64_t>(NAMED(MPI_INTEGER8));
  Basic(NAMED(MPI_INTEGER16), 16, kInteger, kInt128);
  Integer<int32_t>(NAMED(MPI_LOGICAL), kLogical);
  Integer<int8_t>(NAMED(MPI_LOGICAL1), kLogical);
  Integer<int16_t>(NAMED(MPI_LOGICAL2), kLogical);
  Integer<int32_t>(NAMED(MPI_LOGICAL4), kLogical);
  Integer<int64_t>(NAMED(MPI_LOGICAL8), kLogical);
  Basic(NAMED(MPI_LOGICAL16), 16, kLogical, kInt128);
  Basic(NAMED(MPI_REAL), 4, kReal, kFloat);
  Basic(NAMED(MPI_DOUBLE_PRECISION), 8, kReal, kDouble);
  Basic(NAMED(MPI_REAL2), 2, kReal, kNone);
  Basic(NAMED(MPI_REAL4), 4, kReal, kFloat);
  Basic(NAMED(MPI_REAL8), 8, kReal, kDouble);
  Basic(NAMED(MPI_REAL16), 16, kReal, kQuad);
  Basic(NAMED(MPI_COMPLEX), 8, kComplex, kFloatComplex);
  Basic(NAMED(MPI_DOUBLE_COMPLEX), 16, kComplex, kDoubleComplex);
  Basic(NAMED(MPI_COMPLEX4), 4, kComplex, kNone);
  Basic(NAMED(MPI_COMPLEX8), 8, kComplex, kFloatComplex);
  Basic(NAMED(MPI_COMPLEX16), 16, kComplex, kDoubleComplex);
  Basic(NAMED(MPI_COMPLEX32), 32, kComplex, kQuadComplex);
  Pair<int, int>(NAMED(MPI_2INTEGER), MPI_INTEGER, MPI_INTEGER, kIntInt);
  Pair<float, float>(NAMED(MPI_2REAL), MPI_REAL, MPI_REAL, kFloatFloat);
  Pair<double, double>(NAMED(MPI_2DOUBLE_PRECISION), MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION,
                       kDoubleDouble);
}

}  // namespace

void DefinePredefinedTypes() {
  [[maybe_unused]] static const bool defined = (DefineForC(), DefineForFortran(), true);
}

}  // namespace ingot
