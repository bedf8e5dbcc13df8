#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>

namespace ingot {

// A steady clock, even across a restart on another host.
struct Clock {
  // NOLINTBEGIN(readability-identifier-naming)
  using duration = std::chrono::steady_clock::duration;
  using time_point = std::chrono::steady_clock::time_point;
  static time_point now() { return std::chrono::steady_clock::now() + offset; }
  // NOLINTEND(readability-identifier-naming)

  static inline duration offset{};
};

inline int Milliseconds(Clock::duration time) {
  return static_cast<int>(std::min<int64_t>(time / std::chrono::milliseconds(1), INT32_MAX));
}
inline double Seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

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
