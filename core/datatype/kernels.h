// The loops of the predefined reductions.
#pragma once

#include <cstdint>

#include "core/datatype/datatype.h"
#include "mpi.h"

namespace ingot {

// An item of MPI_MINLOC or MPI_MAXLOC.
template <class Value, class Index>
struct Located {
  Value value;
  Index index;
};

// out[i] = left[i] OP right[i]. `out` may be either input, but must not overlap it otherwise.
using Kernel = void (*)(const void* left, const void* right, void* out, int64_t count);

// Null if the operation does not apply to the predefined type.
Kernel FindKernel(MPI_Op op, const Datatype& type);

}  // namespace ingot
