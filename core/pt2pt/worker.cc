// A worker's peers, and the life of a request.
#include "core/pt2pt/worker.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "core/pt2pt/router.h"

namespace ingot {
namespace {

// With more rings than this, a receive from any source leaves them to the transport's own poll.
constexpr size_t kMostSpun = 8;

// What a peer may send eagerly before it hears back. It must be the same at both ends, and well
// above a ring's size, or a receiver that is merely slow would push small messages to rendezvous.
int64_t InitialCredits(const Job& job, int rank, Route route) {
  if (route == kSelfRoute) return 4 << 20;
  if (job.IsForeign(rank)) return 1 << 20;
  return std::clamp<int64_t>((32 << 20) / job.size, 256 << 10, 2 << 20);
}

}  // namespace

void Worker::Abort(int exit_code, absl::string_view message) {
  supervisor_.Abort(exit_code, absl::StrCat(table_.Describe(job_.rank), ": ", message));
  std::abort();
}

void Worker::Refuse(int rank, absl::string_view cause) {
  Abort(1, absl::StrCat("cannot talk to ", table_.Describe(rank), ": ", cause));
}

[[gnu::noinline]] Peer& Worker::NewPeer(int rank, Route route) {
  const int64_t batch = InitialCredits(job_, rank, route) / 4;
  peers_[rank] = std::make_unique<Peer>(Peer{.credits = 4 * batch,
                                             .route = route,
                                             .rank = rank,
                                             .until_credit = batch,
                                             .credit_batch = batch});
  return *peers_[rank];
}

Peer& Worker::PeerFor(int rank) {
  if (peers_[rank] != nullptr) return *peers_[rank];
  const auto route = router_.RouteTo(rank);
  if (route.ok()) return NewPeer(rank, *route);
  if (!job_.tolerates_faults || table_.AddressOf(rank).ok()) Refuse(rank, route.status().message());
  // It has died before it published its address, and the launcher has said so.
  Peer& peer = NewPeer(rank, kSelfRoute);
  peer.loss = Remember({MPIX_ERR_PROC_FAILED, table_.Describe(rank) + " has ended"});
  troubled_ = true;
  return peer;
}

[[gnu::noinline]] void Worker::NoteLink(Peer& peer, Link* link) {
  if (peer.spin_link != nullptr || peer.route == kSelfRoute) return;
  if (!job_.oversubscribed && !traces_ &&
      router_.With(peer.route, [](auto& each) { return Peeks<decltype(each)>; }))
    peer.spin_link = link;
  spun_count_ += peer.spin_link != nullptr ? 1 : kMostSpun + 1;
  peer.next_spun = spun_ != nullptr ? std::exchange(spun_->next_spun, &peer) : &peer;
  spun_ = spun_count_ <= kMostSpun ? &peer : nullptr;
}

Link* Worker::Connect(Peer& peer) {
  if (peer.link != nullptr) return peer.link;
  router_.With(peer.route, [&](auto& transport) {
    const int64_t chosen = job_.settings.eager_limit;
    peer.link = transport.Connect(peer.rank);
    peer.max_record = transport.MaxRecord(peer.link);
    int64_t best = transport.kEagerLimit;
    if constexpr (LimitsEachLink<decltype(transport)>) best = transport.EagerLimit(peer.link);
    peer.eager_limit = std::min(chosen == Settings::kAuto ? best : chosen, 2 * peer.credit_batch);
    const auto one_record = static_cast<int64_t>(peer.max_record - sizeof(EagerRecord));
    peer.largest_immediate =
        transport.kStages || traces_ ? -1 : std::min(peer.eager_limit, one_record);
  });
  peer.ReviewImmediateLimit();
  NoteLink(peer, peer.link);
  return peer.link;
}

void Worker::NotifyOwner(Task& owner) {
  if (--owner.unfinished == 0) ready_.push_back(&owner);
}

void Worker::Cancel(Request* request) {
  using enum Request::Stage;
  switch (request->stage) {
    case kAwaitingReceiver:
      return SendControl(*request->peer, {.kind = Kind::kCancel, .send_id = request->number});
    case kQueued:
    case kReleased:
      request->peer->sends.Remove(request);
      break;
    case kHeld:
      FlowControl::Withdraw(*request);
      Flush(*request->peer);
      break;
    case kPosted:
    case kIndexed:
      ReceivesFor(request->envelope).Remove(request);
      break;
    default:
      return;
  }
  request->cancelled = true;
  request->total = 0;
  Complete(request);
}

}  // namespace ingot
