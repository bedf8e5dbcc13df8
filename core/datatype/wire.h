// Describes a datatype's layout to another rank, for one-sided operations.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/datatype/datatype.h"

namespace ingot {

std::vector<int64_t> DescribeItems(int64_t count, const Datatype& type);

// A type of bytes, of which one item covers all of those items. Its bounds are worked out afresh,
// so they can be trusted. Throws if the description is malformed.
Ref<Datatype> RebuildItems(std::span<const int64_t> description);

}  // namespace ingot
