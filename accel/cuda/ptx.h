// The kernels, as PTX text that the driver compiles for its GPU. Each has one entry, "run".
#pragma once

#include <cstdint>
#include <string>

#include "accel/device.h"

namespace ingot::accel {

inline constexpr unsigned kThreadsPerBlock = 256;

// run(left, right, out, count). Empty if there is no kernel for the operation on such numbers.
std::string ReductionPtx(MPI_Op op, Number number);

// Rows of `width` units each, `units` in all. Strides are in bytes.
struct Rows {
  uint64_t from;
  uint64_t to;
  uint64_t width;
  uint64_t units;
  int64_t from_stride;
  int64_t to_stride;
};

// run(table) copies the Rows at index blockIdx.y, in units of 1, 2, 4 or 8 bytes.
std::string CopyPtx(int unit);

}  // namespace ingot::accel
