// MPI datatypes: their bounds, their layout, and how they were made.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/annotations.h"
#include "core/base/error.h"
#include "core/base/ref.h"
#include "core/datatype/layout.h"
#include "mpi.h"

namespace ingot {

// How the processor computes with a predefined type.
enum class Arithmetic : uint8_t {
  kNone,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat,
  kDouble,
  kLongDouble,
  kQuad,
  kFloatComplex,
  kDoubleComplex,
  kLongDoubleComplex,
  kQuadComplex,
  kFloatInt,
  kDoubleInt,
  kLongInt,
  kIntInt,
  kShortInt,
  kLongDoubleInt,
  kFloatFloat,
  kDoubleDouble,
};

// The standard's groups of types, which decide the operations that apply.
enum class Family : uint8_t { kOpaque, kInteger, kReal, kComplex, kLogical, kByte, kPair };

struct Datatype : Object {
  static constexpr ObjectKind kObjectKind = ObjectKind::kDatatype;

  // `count` consecutive items of `type` in the type signature.
  struct Member {
    int64_t count;
    Ref<const Datatype> type;
  };

  // The arguments of the constructor, as MPI_Type_get_contents returns them.
  struct Recipe {
    int combiner = MPI_COMBINER_NAMED;
    std::vector<int> integers;
    std::vector<MPI_Aint> addresses;
    std::vector<MPI_Count> counts;
    std::vector<Ref<const Datatype>> types;
  };

  Datatype() : Object(kObjectKind) {}

  MPI_Datatype handle() const {
    return predefined != nullptr ? predefined
                                 : reinterpret_cast<MPI_Datatype>(const_cast<Datatype*>(this));
  }
  int64_t size() const { return layout.size; }

  // The basic elements in so many packed bytes; nothing if they end inside an element.
  std::optional<int64_t> ElementsIn(int64_t bytes) const;
  int64_t BytesOfElements(int64_t count) const;

  Layout layout;
  bool committed = false;
  bool permanent = false;  // Not predefined, and yet never freed.
  bool gapless = false;    // Any number of items are one run of bytes.
  bool resized = false;    // Its bounds were set by hand, and override those of its neighbours.
  int64_t lower_bound = 0;
  int64_t extent = 0;
  int64_t true_lower_bound = 0;
  int64_t true_extent = 0;
  int64_t alignment = 1;
  int64_t elements = 0;
  int depth = 0;                    // Of the types nested in it.
  std::vector<Member> members;      // Empty for a basic element.
  const Datatype* basic = nullptr;  // The one predefined type that it is made of, if any.

  MPI_Datatype predefined = nullptr;
  Arithmetic arithmetic = Arithmetic::kNone;
  Family family = Family::kOpaque;
  Recipe recipe;
  mutable int handles = 1;  // That the program holds. Its attributes go with the last.
  Annotations annotations;
};

// Types are walked and freed by recursion, and this many levels fit on a thread's stack.
inline constexpr int kDeepestType = 10000;

// The constructors throw an Error if a size overflows, or the nesting is too deep.

// Notes that `outer` refers to `inner`.
void Nest(const Datatype& inner, Datatype& outer);

struct TypeBlock {
  int64_t count;
  int64_t displacement;  // In bytes.
  const Datatype* type;
};

// `padded` rounds the extent up to the members' alignment, as C does for a struct.
Ref<Datatype> MakeBlocks(int64_t count, absl::FunctionRef<TypeBlock(int64_t)> block_at,
                         bool padded = false);
inline Ref<Datatype> MakeBlocks(std::span<const TypeBlock> blocks, bool padded = false) {
  return MakeBlocks(
      std::ssize(blocks), [&](int64_t i) { return blocks[i]; }, padded);
}
Ref<Datatype> MakeVector(int64_t count, int64_t block, int64_t stride_bytes, const Datatype& old);
Ref<Datatype> MakeResized(const Datatype& old, int64_t lower_bound, int64_t extent);
inline Ref<Datatype> MakeContiguous(int64_t count, const Datatype& old) {
  return MakeVector(1, count, 0, old);
}

// The indexes [first, first + block) of one dimension, repeated every `period` up to `size`.
struct Slab {
  int64_t size;
  int64_t first;
  int64_t block;
  int64_t period;
};

// Part of an array, with the extent of the whole. The fastest dimension comes first.
Ref<Datatype> MakeArrayPart(std::span<const Slab> dimensions, const Datatype& old);

inline int64_t CheckedProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  Require(!__builtin_mul_overflow(a, b, &product), MPI_ERR_COUNT, "a size of ", a, " times ", b,
          " does not fit in 64 bits");
  return product;
}

inline int64_t CheckedSum(int64_t a, int64_t b) {
  int64_t sum = 0;
  Require(!__builtin_add_overflow(a, b, &sum), MPI_ERR_COUNT, "a size of ", a, " plus ", b,
          " does not fit in 64 bits");
  return sum;
}

// The lowest byte of some items that start at `offset`, and the one past the highest.
inline std::pair<int64_t, int64_t> SpanOf(int64_t count, const Datatype& type, int64_t offset) {
  const int64_t first = CheckedSum(offset, type.true_lower_bound);
  const int64_t last = CheckedSum(first, CheckedProduct(count - 1, type.extent));
  return {std::min(first, last), CheckedSum(std::max(first, last), type.true_extent)};
}

// Handles of predefined types are this plus an index into the table.
inline constexpr uintptr_t kFirstTypeHandle = 0x200;
extern Datatype* predefined_types[256];

// Fills the table. Calling it again does nothing.
void DefinePredefinedTypes();

inline const Datatype& Predefined(MPI_Datatype handle) {
  return *predefined_types[reinterpret_cast<uintptr_t>(handle) - kFirstTypeHandle];
}

}  // namespace ingot
