#pragma once

#include <chrono>

namespace ingot {

using Clock = std::chrono::steady_clock;

}  // namespace ingot
