// The standard's portable representation: big-endian, with fixed sizes and no padding.
#pragma once

#include "core/datatype/buffer.h"

namespace ingot {

// Of one item.
int64_t External32Size(const Datatype& type);

// `external` is host memory. A long or a wchar_t that does not fit is MPI_ERR_CONVERSION.
void ToExternal32(const Buffer& from, std::byte* external);
// Converts the whole elements in so many bytes, and returns their size in memory.
int64_t FromExternal32(const std::byte* external, int64_t bytes, const Buffer& to);

}  // namespace ingot
