// What becomes of a peer whose channel breaks: it moves to another transport, or else it is lost.
// A loss dooms the job, but first fails the operations that it touches, so that they can return.
#include <poll.h>

#include "absl/strings/str_cat.h"
#include "core/engine/engine.h"

namespace ingot {
namespace {

using std::chrono::milliseconds;

// If a peer has died, the launcher knows why, and that is the better line to end the job with.
constexpr milliseconds kWaitForLauncher(500);
// A rank ends itself only once the launcher, if there is one, has had its turn.
constexpr milliseconds kLifeAfterGrace(700);

}  // namespace

void Engine::OnBroken(const TransportHost::Broken& broken) {
  if (broken.peer < 0) {
    if (!leaving_) Abort(1, broken.cause.message());
    return;
  }
  Peer& peer = PeerFor(broken.peer);
  if (!broken.device.empty() && (peer.detour != nullptr || Reroute(peer))) {
    peer.detour->reason = broken;
  } else if (!leaving_ && peer.loss == Failure::kNone) {
    const std::string message =
        absl::StrCat("cannot talk to ", network_.NameOf(peer.rank), ": ", broken.cause.message());
    const Clock::time_point deadline = Clock::now() + kWaitForLauncher;
    while (launcher() != nullptr && !condemned_ && Clock::now() < deadline) {
      pollfd readable{.fd = launcher()->fd(), .events = POLLIN};
      poll(&readable, 1, 10);
      HearLauncher(true);
    }
    if (!condemned_ && network_.bootstrap.own_launcher())
      network_.bootstrap.Condemn(1, absl::StrCat(network_.NameOf(job().rank), ": ", message));
    Lose(peer, message);
  }
}

// Neither end waits for the other: each sends again all that was not credited, with its numbers,
// and the first of those to arrive makes the other end do the same.
bool Engine::Reroute(Peer& peer) {
  const auto fallback = network_.FallbackTo(peer.rank);
  if (!fallback) return false;
  peer.detour = std::make_unique<Peer::Detour>();
  network_.transports.With(network_.RouteTo(peer.rank).value_or(kSelfRoute), [&](auto& transport) {
    if constexpr (Retains<decltype(transport)>)
      peer.detour->remains = transport.Surrender(peer.rank);
  });
  peer.route = *fallback;
  peer.link = nullptr;
  peer.quick_limit = -1;
  Flush(peer);
  return true;
}

void Engine::OnReplayed(Peer& peer, Bytes record) {
  Expect(peer.detour != nullptr || Reroute(peer), peer);
  Peer::Detour& detour = *peer.detour;
  const Bytes inner = record.subspan(sizeof(ReplayedRecord));
  if (!std::exchange(detour.reason.device, {}).empty()) {
    network_.WarnOnce("the last rail",
                      absl::StrCat(network_.NameOf(job().rank), " has no rail left to ",
                                   network_.NameOf(peer.rank),
                                   ", and carries on over tcp: ", detour.reason.cause.message()));
  }
  if (inner.empty() || Load<ReplayedRecord>(record.data()).number != detour.remains.received)
    return;
  Expect(inner.size() < sizeof(Kind) || Load<Kind>(inner.data()) != Kind::kReplayed, peer);
  ++detour.remains.received;
  Deliver(peer.rank, inner);
}

void Engine::HearLauncher(bool read) {
  PmiClient* pmi = launcher();
  if (pmi == nullptr) return;
  if (read) {
    last_heard_ = Clock::now();
    if (const absl::Status status = pmi->Check(); !status.ok() && !leaving_)
      Abort(1, status.message());
  }
  for (const PmiLine& notice : pmi->TakeNotices()) {
    wave_ = notice.Number("wave").value_or(wave_);
    if (const auto rank = notice.Number("ended"); rank && *rank >= 0 && *rank < job().size) {
      condemned_ = true;
      ended_.push_back(*rank);
    }
  }
}

void Engine::Lose(Peer& peer, const std::string& message) {
  while (PollTransports()) continue;  // What it sent before it went still counts.
  network_.transports.With(peer.route, [&](auto& transport) {
    if constexpr (Retains<decltype(transport)>) transport.Surrender(peer.rank);
  });
  peer.loss = Remember({MPI_ERR_PROC_ABORTED, message});
  peer.quick_limit = -1;
  if (lost_.empty()) first_loss_ = Clock::now();
  lost_.push_back(&peer);
}

Failure Engine::LossFor(int rank, const Task* task) const {
  for (const Peer* peer : lost_) {
    if (rank == peer->rank || rank == Request::kAnyone ||
        (task != nullptr && task->Concerns(peer->rank)))
      return peer->loss;
  }
  return Failure::kNone;
}

bool Engine::FailDoomed() {
  // While a transport may still write to a buffer, it has to report the loss itself.
  std::erase_if(ended_, [&](int rank) {
    Peer& peer = PeerFor(rank);
    const auto moving = [&](const auto& entry) {
      const Request& request = *entry.second.request;
      return request.peer == &peer && request.stage == Request::Stage::kMoving;
    };
    if (peer.loss == Failure::kNone && std::ranges::none_of(rendezvous_, moving))
      Lose(peer, absl::StrCat("rank ", rank, " has ended"));
    return peer.loss != Failure::kNone;
  });
  if (lost_.empty()) return false;
  if (Clock::now() - first_loss_ > milliseconds(job().settings.grace_ms) + kLifeAfterGrace)
    Abort(1, Recall(lost_.front()->loss).message);

  bool any = false;
  const auto fail = [&](Request* request, Failure failure) {
    request->failure = failure;
    request->total = 0;
    Complete(request);
    any = true;
  };
  for (Request* receive : posted_.All()) {
    if (const Failure loss = LossFor(receive->from, receive->owner); loss != Failure::kNone) {
      posted_.Remove(receive);
      fail(receive, loss);
    }
  }
  for (auto entry = rendezvous_.begin(); entry != rendezvous_.end();) {
    const auto current = entry++;
    Request* request = current->second.request;
    if (request->peer->loss != Failure::kNone && !current->second.by_relay) {
      Conceal(current->second.exposure);
      rendezvous_.erase(current);
      fail(request, request->peer->loss);
    } else if (request->stage == Request::Stage::kOffered && !request->failed()) {
      request->failure = LossFor(Request::kNobody, request->owner);
      if (request->failed()) Cancel(request);  // Its receiver has given the collective up too.
    }
  }
  for (Peer* peer : lost_) {
    if (Request* receive = std::exchange(peer->filling, nullptr)) fail(receive, peer->loss);
    for (RequestList* list : {&peer->sends, &peer->leaving}) {
      while (Request* request = list->first()) {
        list->Remove(request);
        fail(request, peer->loss);
      }
    }
  }
  return any;
}

}  // namespace ingot
