// What becomes of a peer whose link breaks: it fails over to another transport, or else it is lost,
// and the operations that need it fail.
#include "absl/strings/str_cat.h"
#include "core/pt2pt/eager.h"

namespace ingot {

void Worker::OnBroken(const TransportHost::Broken& broken) {
  if (broken.peer < 0) return supervisor_.OnUnreachable(-1, std::string(broken.cause.message()));
  Peer* peer = broken.device.empty() ? peers_[broken.peer].get() : &PeerFor(broken.peer);
  if (!broken.device.empty() && (peer->failover != nullptr || FailOver(*peer))) {
    peer->failover->reason = broken;
  } else if (peer == nullptr || peer->loss == Failure::kNone) {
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
  DispatchSlowly(peer, inner);
}

bool Worker::Lose(int rank, const std::string& message, bool broken) {
  // What it sent before it went still counts.
  for (uint32_t before = received_ - 1; before != received_; PollTransports()) before = received_;
  // One that was never reached needs no transport, and may have published no address.
  Peer& peer = peers_[rank] != nullptr ? *peers_[rank] : NewPeer(rank, kSelfRoute);
  if (peer.loss != Failure::kNone) return true;
  const auto moving = [&](const auto& entry) {
    const Request& request = *entry.second.request;
    return request.peer == &peer && request.stage == Request::Stage::kMoving;
  };
  if (!broken && std::ranges::any_of(rendezvous_.sides(), moving)) return false;
  router_.With(peer.route, [&](auto& transport) {
    if constexpr (FailsOver<decltype(transport)>) transport.Detach(peer.rank);
  });
  peer.loss = Remember({MPI_ERR_PROC_ABORTED, message});
  peer.ReviewImmediateLimit();
  lost_.push_back(&peer);
  return true;
}

Failure Worker::LossFor(int rank, const Task* task) const {
  for (const Peer* peer : lost_) {
    if (rank == peer->rank || rank == Request::kAnyone ||
        (task != nullptr && task->Concerns(peer->rank)))
      return peer->loss;
  }
  return Failure::kNone;
}

void Worker::Fail(Request* request, Failure failure) {
  request->failure = failure;
  request->total = 0;
  Complete(request);
}

bool Worker::FailDoomed() {
  if (lost_.empty()) return false;
  bool any = rendezvous_.FailDoomed();
  const auto fail = [&](Request* request, Failure loss) {
    Fail(request, loss);
    any = true;
  };
  for (Request* receive : posted_.All()) {
    if (const Failure loss = LossFor(receive->from, receive->owner); loss != Failure::kNone) {
      posted_.Remove(receive);
      fail(receive, loss);
    }
  }
  for (const auto& peer : peers_) {
    if (peer == nullptr) continue;
    const bool lost = peer->loss != Failure::kNone;
    if (lost && peer->filling != nullptr) fail(std::exchange(peer->filling, nullptr), peer->loss);
    const auto fail_sends = [&](RequestList& list) {
      for (Request *send = list.first(), *next = nullptr; send != nullptr; send = next) {
        next = RequestList::After(send);
        const Failure loss = LossFor(peer->rank, send->owner);
        // A peer that lives must get the rest of a message that has begun.
        if (loss == Failure::kNone || (!lost && send->stage == Request::Stage::kMoving)) continue;
        send->stage == Request::Stage::kHeld ? FlowControl::Withdraw(*send) : list.Remove(send);
        fail(send, loss);
      }
    };
    fail_sends(peer->sends);
    if (lost) fail_sends(peer->leaving);
    for (auto& [context, held] : peer->held) fail_sends(held.sends);
  }
  return any;
}

}  // namespace ingot
