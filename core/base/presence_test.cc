#include "core/base/presence.h"

#include <thread>

#include <gtest/gtest.h>

#include "platform/memory.h"

namespace ingot {
namespace {

// The helper keeps the worker until it notices an entry, so one that it misses never ends.
TEST(Presence, NoEntryIsMissedAndNoneOverlapsTheHelper) {
  if (!Presence::kAvailable || !platform::EnableThreadFence() || !Presence::Prepare())
    GTEST_SKIP() << "needs membarrier, and a build with threads";
  std::atomic<int> turns = 0;
  std::atomic<bool> helping = false;
  std::atomic<bool> over = false;
  std::thread helper([&] {
    while (!over) {
      Presence::Watch();
      const bool seizes = turns % 8 == 0;
      const std::unique_lock taken = seizes ? Presence::Seize() : Presence::TakeOver();
      if (!taken) continue;
      helping = true;
      while (!Presence::stirred() && !over) std::this_thread::yield();
      helping = false;
      ++turns;
    }
  });
  int overlaps = 0;
  for (int call = 0; turns < 20000; ++call) {
    Presence::Enter();
    overlaps += helping ? 1 : 0;
    Presence::Leave();
    for (int pause = call % 64; pause > 0; --pause) platform::Pause();
    if (call % 16 == 0) std::this_thread::yield();
  }
  over = true;
  helper.join();
  EXPECT_EQ(overlaps, 0);
}

}  // namespace
}  // namespace ingot
