// Brings a worker to rest, so that its transports can be replaced under the program.
#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"

namespace ingot {

void Worker::Settle() {
  // A peer that is moving a large message answers within this, unless it has to wait for a core.
  constexpr std::chrono::milliseconds kPatience(2);
  Housekeep();
  for (Clock::time_point heard = Clock::now(); Clock::now() - heard < kPatience;) {
    const uint32_t before = received_;
    const bool progressed = Progress();
    if (received_ != before || (progressed && polling_.empty())) heard = Clock::now();
    if (!progressed && IsQuiet()) return;
    if (!progressed) sched_yield();
  }
}

void Worker::Unplug() {
  rendezvous_.DeregisterAll();
  for (const auto& peer : peers_) {
    if (peer == nullptr) continue;
    peer->link = peer->spin_link = nullptr;
    peer->failover = nullptr;
    peer->last_stale_rts = peer->last_rts;
  }
  spun_ = nullptr;
  spun_count_ = 0;
  LibraryLock::WakeSleeper();
}

void Worker::Replug() {
  table_.ForgetAddresses();
  for (const auto& peer : peers_) {
    if (peer == nullptr) continue;
    const auto route = router_.RouteTo(peer->rank);
    if (!route.ok()) Refuse(peer->rank, route.status().message());
    peer->route = *route;
    Connect(*peer);
  }
  replugged_ = true;
}

}  // namespace ingot
