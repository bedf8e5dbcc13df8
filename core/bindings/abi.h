// What the wrappers need to know of an ABI. Each library is built for one, which defines the rest
// of this before the adaptors are included, along with `api`, AbiStatus, Decode, Encode and
// sentinels.
#pragma once

#include <cstdint>
#include <type_traits>

#include "mpi.h"

#define INGOT_BINDING __attribute__((visibility("default")))
// An alias needs none of the attributes that say how to compile its target.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif
// Gives the wrapper with the symbol `first` another, which a profiler may replace.
#define INGOT_ALIAS(first, other) \
  INGOT_BINDING decltype(Of_##first) Of_##other asm(#other) __attribute__((weak, alias(#first)))

namespace ingot::bindings {

// The integers that have constants, as in core/api/functions.txt, and the attributes of a window.
enum class Kind : uint8_t {
  kAmode,
  kAssert,
  kBind,
  kCombiner,
  kComparison,
  kDarg,
  kDistrib,
  kError,
  kKeyval,
  kLockType,
  kOrder,
  kRank,
  kScope,
  kSplitType,
  kTag,
  kThreadLevel,
  kTopology,
  kTypeclass,
  kVarClass,
  kVerbosity,
  kWhence,
  kWindow,
};

// Another ABI than Ingot's own specialises these.
template <Kind>
int FromAbi(int value) {
  return value;
}
template <Kind>
int ToAbi(int value) {
  return value;
}

// The addresses of Fortran's special arguments.
struct Sentinels {
  const void* bottom;
  const void* in_place;
  const void* buffer_automatic;
  const void* status_ignore;
  const void* statuses_ignore;
  const void* unweighted;
  const void* weights_empty;
  const void* argv_null;
  const void* argvs_null;
  const void* errcodes_ignore;
};

}  // namespace ingot::bindings
