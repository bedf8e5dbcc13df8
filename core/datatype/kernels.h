// The loops that are worth vector instructions: the predefined reductions, and strided packing.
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

// Packs `count` runs of one size that lie a fixed stride apart.
using Packer = void (*)(const void* from, void* to, int64_t count);

// Null unless the runs are so close that a vector holds several.
Packer FindPacker(int64_t bytes, int64_t stride);

}  // namespace ingot
