// What becomes of a peer whose link breaks: it fails over to another transport, if there is one.
#include "absl/strings/str_cat.h"
#include "core/pt2pt/eager.h"

namespace ingot {

void Worker::OnBroken(const TransportHost::Broken& broken) {
  if (broken.peer < 0) return supervisor_.OnUnreachable(-1, std::string(broken.cause.message()));
  if (job_.IsForeign(broken.peer)) {
    DrainTransports();
    if (const Peer* peer = KnownPeer(broken.peer); peer != nullptr && peer->heard_bye)
      Lose(broken.peer, "", true);
  }
  if (IsLost(broken.peer)) return;
  Peer* peer = broken.device.empty() ? peers_[broken.peer].get() : &PeerFor(broken.peer);
  if (!broken.device.empty() && (peer->failover != nullptr || FailOver(*peer))) {
    peer->failover->reason = broken;
  } else {
    supervisor_.OnUnreachable(broken.peer,
                              absl::StrCat("cannot talk to ", table_.Describe(broken.peer), ": ",
                                           broken.cause.message()));
  }
}

// Neither end waits for the other: each sends again all that was not acknowledged, with its
// numbers, and the first of those to arrive makes the other end do the same.
bool Worker::FailOver(Peer& peer) {
  const auto fallback = router_.FallbackTo(peer.rank);
  if (!fallback) return false;
  peer.failover = std::make_unique<Peer::Failover>();
  router_.With(router_.RouteTo(peer.rank).value_or(kSelfRoute), [&](auto& transport) {
    if constexpr (FailsOver<decltype(transport)>)
      peer.failover->unacknowledged = transport.Detach(peer.rank);
  });
  peer.route = *fallback;
  peer.link = nullptr;
  peer.ReviewImmediateLimit();
  Flush(peer);
  return true;
}

void Worker::OnReplayed(Peer& peer, Bytes record) {
  Expect(peer.failover != nullptr || FailOver(peer), peer);
  auto& [unacknowledged, announced, reason] = *peer.failover;
  const Bytes inner = record.subspan(sizeof(ReplayedRecord));
  if (!std::exchange(reason.device, {}).empty()) {
    supervisor_.Warn("the last rail",
                     absl::StrCat(table_.Describe(job_.rank), " has no rail left to ",
                                  table_.Describe(peer.rank),
                                  ", and carries on over tcp: ", reason.cause.message()));
  }
  if (inner.empty() || Load<ReplayedRecord>(record.data()).number != unacknowledged.received)
    return;
  Expect(inner.size() < sizeof(Kind) || Load<Kind>(inner.data()) != Kind::kReplayed, peer);
  ++unacknowledged.received;
  ++received_;
  if (attentive_) Attend(peer, inner);
  DispatchSlowly(peer, inner);
}

}  // namespace ingot
