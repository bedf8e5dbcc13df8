// Recognises a message of a collective that this rank has begun as a different one.
#pragma once

#include <optional>
#include <string>

#include "core/pt2pt/worker.h"

namespace ingot {

// Looks at so many of the oldest unexpected messages, and describes the first that is such.
std::optional<std::string> FindMismatch(const Worker& worker, size_t most);

}  // namespace ingot
