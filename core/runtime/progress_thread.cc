#include "core/runtime/progress_thread.h"

#include <poll.h>

#include "core/base/presence.h"
#include "platform/host.h"
#include "platform/memory.h"

namespace ingot {
namespace {

using std::chrono::milliseconds;

// A program counts as away once it has made no call for the shorter time. The thread looks that
// often while looking pays, and backs off to the longer time while it does not.
constexpr milliseconds kShortestTick(1);
constexpr milliseconds kLongestTick(8);

}  // namespace

bool ProgressThread::Prepare() {
  return Presence::kAvailable && platform::EnableThreadFence() && Presence::Prepare();
}

void ProgressThread::Start() {
  thread_ = platform::StartThread([this] { Run(); });
}

ProgressThread::~ProgressThread() {
  if (!thread_) return;
  stopping_ = true;
  Presence::Ring();
  pthread_join(*thread_, nullptr);
}

void ProgressThread::Nap(milliseconds time) const {
  pollfd bell{.fd = Presence::descriptor(), .events = POLLIN};
  if (!stopping_ && poll(&bell, 1, static_cast<int>(time.count())) > 0) Presence::Hush();
}

void ProgressThread::Run() {
  for (milliseconds tick = kLongestTick; !stopping_;) {
    const bool was_outside = Presence::Watch();
    Nap(was_outside ? kShortestTick : tick);
    std::unique_lock taken = was_outside ? Presence::TakeOver() : std::unique_lock<std::mutex>();
    bool worked = false;
    if (taken && worker_.HasWork()) {
      Presence::RingOnEntry();
      worked = worker_.WorkInBackground(Presence::descriptor(), Presence::stirred);
      Presence::Hush();
    }
    const bool finished = taken && !Presence::stirred();
    taken = {};
    tick = worked ? kShortestTick : std::min(2 * tick, kLongestTick);
    if (was_outside) Nap(tick);
    // Nothing is pending, so a program that goes on computing is left in peace until it returns.
    if (!finished || Presence::stirred()) continue;
    Presence::RingOnEntry();
    if (!Presence::stirred()) Nap(milliseconds(-1));
    Presence::Hush();
  }
}

}  // namespace ingot
