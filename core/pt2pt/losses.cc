// Peers that are lost and contexts that are closed, and the operations that fail because of them.
#include "core/pt2pt/eager.h"

namespace ingot {

void Worker::DrainTransports() {
  for (uint32_t before = received_ - 1; before != received_; PollTransports()) before = received_;
}

bool Worker::Lose(int rank, const std::string& message, bool broken) {
  if (job_.roster->given_up.contains(rank)) return true;
  DrainTransports();  // What it sent before it went still counts.
  // One that was never reached needs no transport, and may have published no address.
  Peer& peer = peers_[rank] != nullptr ? *peers_[rank] : NewPeer(rank, kSelfRoute);
  const auto moving = [&](const auto& entry) {
    const Request& request = *entry.second.request;
    return request.peer == &peer && request.stage == Request::Stage::kMoving;
  };
  if (!broken &&
      router_.With(peer.route, [](auto& each) { return TransfersOutliveLinks<decltype(each)>; }) &&
      std::ranges::any_of(rendezvous_.sides(), moving))
    return false;
  peer.loss = Remember({job_.tolerates_faults ? MPIX_ERR_PROC_FAILED : MPI_ERR_PROC_ABORTED,
                        peer.heard_bye ? table_.Describe(rank) + " has finalized" : message});
  if (!job_.tolerates_faults && !job_.IsForeign(rank) && !is_doomed()) fatal_ = peer.loss;
  troubled_ = true;
  job_.roster->given_up.insert(rank);
  DropLinks(peer);
  return true;
}

void Worker::ForgetInTransports(int rank) {
  router_.Each([&](auto& transport, Route) { transport.Forget(rank); });
  std::erase_if(router_.host.broken, [&](const auto& each) { return each.peer == rank; });
}

void Worker::DropLinks(Peer& peer) {
  ForgetInTransports(peer.rank);
  std::erase(backlog_, &peer);
  flow_control_.Forget(peer);
  peer.link = peer.spin_link = nullptr;
  peer.ReviewImmediateLimit();
  // A receive from any source must spin on the others alone.
  spun_ = nullptr;
  spun_count_ = 0;
  for (const auto& other : peers_) {
    if (other != nullptr && (other->link != nullptr || other->spin_link != nullptr)) {
      Link* spun = std::exchange(other->spin_link, nullptr);
      NoteLink(*other, spun != nullptr ? spun : other->link);
    }
  }
}

void Worker::Close(ContextId context, Closure closure) {
  closures_[context::OwnerOf(context)] = closure;
  troubled_ = true;
}

void Worker::SendRevocation(int rank, ContextId context, uint64_t members) {
  SendControl(PeerFor(rank), {.kind = Kind::kRevoke, .send_id = context, .receive_id = members});
}

Failure Worker::FindLoss(int rank, ContextId context) const {
  const auto found = closures_.find(context::OwnerOf(context));
  const Closure closure = found != closures_.end() ? found->second : Closure();
  if (closure.all != Failure::kNone) return closure.all;
  if (rank >= 0 && IsLost(rank)) return peers_[rank]->loss;
  if (rank == Request::kAnyone) return is_doomed() ? fatal_ : closure.wildcards;
  return context::KindOf(context) != 0 ? closure.collectives : Failure::kNone;
}

void Worker::Fail(Request* request, Failure failure) {
  request->failure = failure;
  request->total = 0;
  Complete(request);
}

void Worker::DiscardUnexpected(absl::FunctionRef<bool(const Message&)> unwanted) {
  for (const Message* message : unexpected_.Some(SIZE_MAX)) {
    if (unwanted(*message)) flow_control_.OnFreed(*Claim(const_cast<Message*>(message)));
  }
}

bool Worker::FailDoomed() {
  if (!troubled_) return false;
  bool any = rendezvous_.FailDoomed();
  const auto fail = [&](Request* request, Failure loss) {
    Fail(request, loss);
    any = true;
  };
  for (Request* receive : posted_.All()) {
    const bool outlasts =
        receive->from == Request::kAnyone && !receive->fails_with_any && job_.tolerates_faults;
    const Failure loss =
        FindLoss(outlasts ? Request::kNobody : receive->from, receive->envelope.context);
    if (loss == Failure::kNone) continue;
    posted_.Remove(receive);
    fail(receive, loss);
  }
  for (const auto& peer : peers_) {
    if (peer == nullptr) continue;
    const bool lost = peer->loss != Failure::kNone;
    if (lost && peer->filling != nullptr) fail(std::exchange(peer->filling, nullptr), peer->loss);
    const auto fail_sends = [&](RequestList& list) {
      for (Request *send = list.first(), *next = nullptr; send != nullptr; send = next) {
        next = RequestList::After(send);
        const Failure loss = FindLoss(peer->rank, send->envelope.context);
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
  // No receive will take these, and they would keep every other off its quickest path.
  if (!closures_.empty() && !is_doomed()) {
    DiscardUnexpected([&](const Message& message) {
      return message.peer->storing != &message &&
             FindLoss(Request::kNobody, message.envelope.context) != Failure::kNone;
    });
  }
  return any;
}

}  // namespace ingot
