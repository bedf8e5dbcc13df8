#pragma once

#include <chrono>
#include <ctime>

namespace ingot {

using Clock = std::chrono::steady_clock;

// A number that changes every few milliseconds, and costs much less to read than the clock.
inline int64_t CoarseTime() {
#ifdef CLOCK_MONOTONIC_COARSE
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_nsec;
#else
  return Clock::now().time_since_epoch().count();
#endif
}

}  // namespace ingot
