// How gfortran, from version 8 on, describes an array of any rank.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/base/error.h"

namespace ingot::bindings {

struct Descriptor {
  int64_t Extent(int dimension) const {
    return dimensions[dimension].upper - dimensions[dimension].lower + 1;
  }
  // In bytes.
  int64_t Stride(int dimension) const {
    return dimensions[dimension].stride * (span != 0 ? span : element_bytes);
  }

  // An assumed-size array has a last extent below 1, as has an empty one.
  bool contiguous() const {
    bool all = true;
    int64_t expected = element_bytes;
    for (int i = 0; i < rank; expected *= Extent(i++)) {
      if (Extent(i) < 1) return true;
      all &= Extent(i) == 1 || Stride(i) == expected;
    }
    return all;
  }
  void RequireContiguous(const char* name) const {
    Require(contiguous(), MPI_ERR_BUFFER, name,
            " is an array section with gaps, which this call cannot take; pass a contiguous array");
  }

  void* base;  // Of the first element.
  int64_t offset;
  int64_t element_bytes;
  int32_t version;
  int8_t rank;
  int8_t type;
  int16_t attribute;
  int64_t span;
  struct {
    int64_t stride;
    int64_t lower;
    int64_t upper;
  } dimensions[15];  // Only `rank` of them are there.
};

}  // namespace ingot::bindings
