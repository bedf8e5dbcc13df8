// The receiving side: takes records from the transports, and matches messages. Nothing here blocks.
#include "core/pt2pt/eager.h"

namespace ingot {

template <bool kLineOnly>
[[gnu::always_inline]] inline bool Worker::TryComplete(Request& receive, Bytes record) {
  const int64_t bytes =
      TakeWhole<kLineOnly>(record, receive.envelope, receive.buffer.address, receive.capacity);
  if (bytes < 0) [[unlikely]]
    return false;
  receive.total = bytes;
  Complete(&receive, Request::Stage::kReceivedWhole);
  return true;
}

[[gnu::always_inline]] inline bool Worker::Dispatch(Peer& peer, Bytes record) {
  ++received_;
  if (attentive_) [[unlikely]]
    Attend(peer, record);
  Request* receive = posted_.Oldest();
  if (receive == nullptr || !TryComplete<false>(*receive, record))
    return DispatchSlowly(peer, record);
  posted_.RemoveBefore(RequestList::After(receive));
  flow_control_.OnEager(peer, receive->total);
  return !posted_.empty();
}

// Dispatch for a run of one-line records, with the bookkeeping done once at its end.
template <class T>
[[gnu::noinline]] bool Worker::DispatchLines(T& transport, Link* link) {
  Request* receive = posted_.Oldest();
  if (receive == nullptr || attentive_) return true;
  uint64_t total = 0;
  const auto take = [&](const std::byte* record, size_t length) __attribute__((always_inline)) {
    if (!TryComplete<true>(*receive, {record, length})) return false;
    total += length - sizeof(EagerRecord);
    receive = RequestList::After(receive);
    return true;
  };
  const uint32_t count = transport.TakeLines(link, take, [&] { return receive != nullptr; });
  posted_.RemoveBefore(receive);
  received_ += count;
  flow_control_.OnEager(*peers_[link->peer], total, count);
  return receive != nullptr;
}

[[gnu::flatten]] bool Worker::PollTransports() {
  bool happened = false;
  router_.Each([&](auto& transport, Route route) {
    const auto deliver = [&](Link* link, Bytes record) {
      Peer* peer = peers_[link->peer].get();
      if (peer == nullptr) [[unlikely]]
        NoteLink(*(peer = &NewPeer(link->peer, route)), link);
      return Dispatch(*peer, record);
    };
    if constexpr (Peeks<decltype(transport)>) {
      happened |=
          transport.Poll(deliver, [&](Link* link) { return DispatchLines(transport, link); });
    } else {
      happened |= transport.Poll(deliver);
    }
  });
  return happened;
}

[[gnu::noinline]] bool Worker::DispatchSlowly(Peer& peer, Bytes record) {
  Expect(record.size() >= sizeof(FragmentRecord), peer);
  const auto kind = Load<Kind>(record.data());
  const auto awaits_more = [this] { return !posted_.empty() || !rendezvous_.sides().empty(); };
  if (kind == Kind::kEager) return !OnEager(peer, record) || awaits_more();
  if (peer.loss != Failure::kNone) return true;
  if (kind == Kind::kReplayed) {
    --received_;  // Only what it wraps was counted as sent.
    OnReplayed(peer, record);
  } else if (kind == Kind::kFragment) {
    OnFragment(peer, record.subspan(sizeof(FragmentRecord)));
  } else if (kind == Kind::kData) {
    rendezvous_.OnData(peer, record);
  } else if (kind == Kind::kRts) {
    return !rendezvous_.OnRts(peer, record) || awaits_more();
  } else {
    ControlRecord control{kind};
    Expect(record.size() == control.size(), peer);
    std::memcpy(static_cast<void*>(&control), record.data(), record.size());
    if (kind == Kind::kCredit || kind == Kind::kHolding || kind == Kind::kPull) {
      flow_control_.OnControl(peer, control);
    } else if (kind == Kind::kRevoke) {
      supervisor_.OnRevoked(control.send_id, control.receive_id);
      last_housekeeping_ = {};
    } else {
      kind == Kind::kBye ? OnBye(peer) : rendezvous_.OnControl(peer, control);
    }
    return kind != Kind::kFin || awaits_more();
  }
  return true;
}

// Returns whether a receive or a probe was waiting for it.
bool Worker::OnEager(Peer& peer, Bytes record) {
  Expect(record.size() >= sizeof(EagerRecord), peer);
  const auto [in_place, payload] = DecodedEager(record);
  const uint32_t total = in_place.total;
  const Envelope envelope = in_place.envelope.ByField();
  Expect(payload.size() <= total && total <= 2 * peer.credit_batch && peer.filling == nullptr &&
             peer.storing == nullptr,
         peer);
  Request* receive = TakeReceive(envelope);
  if (receive != nullptr) {
    receive->envelope = envelope.ByField();
    receive->total = total;
    receive->moved = 0;
    Fill(peer, receive, payload);
  } else {
    Message::Owner message = Message::New(envelope, &peer, total, total, false);
    peer.storing = message.get();
    Store(std::move(message));
    OnFragment(peer, payload);
  }
  flow_control_.OnEager(peer, total);
  return receive != nullptr || (!probes_.empty() && probes_.first()->envelope.Selects(envelope));
}

int64_t Worker::TryReceive(int rank, Envelope& selector, const Buffer& buffer) {
  if (LibraryLock::Contended()) return -1;
  return TryReceive(rank, selector, buffer.address, Request::CapacityOf(buffer));
}

void Worker::OnFragment(Peer& peer, Bytes payload) {
  if (Request* receive = std::exchange(peer.filling, nullptr)) {
    Expect(payload.size() <= receive->total - receive->moved, peer);
    return Fill(peer, receive, payload);
  }
  Message* message = peer.storing;
  Expect(message != nullptr && payload.size() <= message->total - message->arrived, peer);
  CopyBytes(message->body() + message->arrived, payload.data(), payload.size());
  message->arrived += payload.size();
  if (message->arrived == message->total) peer.storing = nullptr;
}

void Worker::Fill(Peer& peer, Request* receive, Bytes payload) {
  // What does not fit is dropped, and reported as truncation.
  const auto room = static_cast<uint64_t>(receive->buffer.bytes());
  if (receive->moved < room)
    receive->Deposit(payload.data(), receive->moved,
                     std::min<uint64_t>(payload.size(), room - receive->moved));
  receive->moved += payload.size();
  if (receive->moved == receive->total) return Complete(receive);
  receive->stage = Request::Stage::kMoving;
  peer.filling = receive;
}

void Worker::Store(Message::Owner message) {
  flow_control_.OnStored(*message);
  unexpected_.Add(std::move(message));
}

Message::Owner Worker::Claim(Message* message) {
  if (message->is_rts) rendezvous_.Forget(*message);
  return unexpected_.Remove(message);
}

void Worker::ReceiveAmongUnexpected(Request* receive, uint64_t capacity, PostedReceives& queue) {
  receive->Reset();
  receive->capacity = capacity;
  Message* message = unexpected_.Find(receive->envelope);
  message == nullptr ? queue.Add(receive) : Receive(receive, Claim(message));
}

void Worker::Listen(Request* receive) {
  receive->from = Request::kNobody;
  ReceiveAmongUnexpected(receive, 0, listening_);
}

void Worker::Receive(Request* receive, Message::Owner message) noexcept {
  Peer& peer = *message->peer;
  receive->Reset();
  if (message->is_rts) {
    rendezvous_.Accept(peer, receive, message->rts(), message->body() + sizeof(RtsRecord));
  } else {
    if (peer.storing == message.get()) peer.storing = nullptr;
    receive->envelope = message->envelope;
    receive->total = message->total;
    receive->moved = 0;
    Fill(peer, receive, Bytes(message->body(), message->arrived));
  }
  flow_control_.OnFreed(*message);
}

Message* Worker::AwaitMessage(const Envelope& selector, int from) {
  Request probe{.envelope = selector, .from = from};
  probes_.Append(&probe);
  WaitUntil([&] {
    return unexpected_.Find(selector) != nullptr ||
           LossFor(from, selector.context) != Failure::kNone;
  });
  probes_.Remove(&probe);
  Message* message = unexpected_.Find(selector);
  if (message == nullptr) ThrowIf(LossFor(from, selector.context));
  return message;
}

}  // namespace ingot
