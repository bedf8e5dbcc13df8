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
constexpr milliseconds kLookIfDue(500);

}  // namespace

bool ProgressThread::Prepare() {
  return Presence::kAvailable && platform::EnableThreadFence() && Presence::Prepare();
}

void ProgressThread::Start(bool advances) {
  thread_ = platform::StartThread([this, advances] { Run(advances); });
}

ProgressThread::~ProgressThread() {
  if (!thread_) return;
  stopping_ = true;
  Presence::Ring();
  pthread_join(*thread_, nullptr);
}

void ProgressThread::Nap(milliseconds time) {
  const auto due = is_due.load();
  if (due != nullptr && time.count() < 0) time = kLookIfDue;
  pollfd set[] = {{.fd = Presence::descriptor(), .events = POLLIN},
                  {.fd = notices, .events = POLLIN}};
  if (stopping_) return;
  if (poll(set, 2, static_cast<int>(time.count())) > 0 && set[0].revents != 0) Presence::Hush();
  // A thread that is inside MPI gets the first chance: what has come may be the answer it awaits.
  const bool unread = set[1].revents != 0 && poll(set, 1, 2) >= 0 && poll(&set[1], 1, 0) > 0;
  if (stopping_ || (!unread && (due == nullptr || !due()))) return;
  if (const std::unique_lock taken = Presence::Seize())
    worker_.InBackground([this] { return worker_.Housekeep(true); });
}

void ProgressThread::Run(bool advances) {
  own_presence.helper = true;
  for (milliseconds tick = kLongestTick; !stopping_;) {
    const bool stirred = Presence::stirred();
    const bool was_outside = Presence::Watch();
    if (stirred || !was_outside) last_seen_ = Clock::now();
    Nap(was_outside ? kShortestTick : tick);
    std::unique_lock taken = was_outside ? Presence::TakeOver() : std::unique_lock<std::mutex>();
    bool worked = false;
    if (taken && advances && worker_.HasWork()) {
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
