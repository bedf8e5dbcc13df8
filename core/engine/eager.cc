// The receiving side of small messages, and their flow control. Nothing here blocks.
#include "core/engine/engine.h"

namespace ingot {

[[gnu::always_inline]] inline void Engine::Fill(Peer& peer, Request* receive, Bytes payload) {
  // What does not fit is dropped, and reported as truncation.
  const auto room = static_cast<uint64_t>(receive->buffer.bytes());
  if (receive->moved < room) {
    Deposit(*receive, payload.data(), receive->moved,
            std::min<uint64_t>(payload.size(), room - receive->moved));
  }
  receive->moved += payload.size();
  if (receive->moved == receive->total) return Complete(receive);
  receive->stage = Request::Stage::kMoving;
  peer.filling = receive;
}

// Returns whether a receive was waiting for it.
[[gnu::always_inline]] inline bool Engine::OnEager(Peer& peer, Bytes record) {
  const auto& in_place = *reinterpret_cast<const EagerRecord*>(record.data());
  const EagerRecord header{Kind::kEager, in_place.total, in_place.envelope.ByField()};
  const Bytes payload = record.subspan(sizeof header);
  Expect(payload.size() <= header.total && header.total <= 2 * peer.grant_size &&
             peer.filling == nullptr && peer.storing == nullptr,
         peer);
  Request* receive = posted_.Take(header.envelope);
  if (receive != nullptr) [[likely]] {
    receive->envelope = header.envelope.ByField();
    receive->total = header.total;
    receive->moved = 0;
    Fill(peer, receive, payload);
  } else {
    KeepEager(peer, record);
  }
  Charge(peer, header.total);
  return receive != nullptr;
}

// Returns false after the last posted receive, when even a look for another record would only
// delay the caller.
[[gnu::always_inline]] inline bool Engine::Dispatch(Peer& peer, Bytes record) {
  ++received_;
  if (record.size() >= sizeof(EagerRecord) && Load<Kind>(record.data()) == Kind::kEager)
      [[likely]] {
    return !OnEager(peer, record) || !posted_.empty();
  }
  Handle(peer, record);
  return true;
}

void Engine::Deliver(int rank, Bytes record) { Dispatch(PeerFor(rank), record); }

// Dispatch in few instructions, for a burst of small messages that meet their receives in order.
template <class T>
[[gnu::noinline]] bool Engine::ReceiveLines(T& transport, Link* link) {
  Peer& peer = *peers_[link->peer];
  Request* receive = posted_.Oldest();
  if (receive == nullptr || peer.filling != nullptr || peer.storing != nullptr) return true;
  uint64_t total = 0;
  const auto take = [&](const std::byte* record, size_t length) __attribute__((always_inline)) {
    const auto& header = *reinterpret_cast<const EagerRecord*>(record);
    const size_t bytes = length - sizeof header;
    if (header.kind != Kind::kEager || header.total != bytes ||
        static_cast<int64_t>(bytes) > receive->plain_room ||
        std::memcmp(&header.envelope, &receive->envelope, sizeof(Envelope)) != 0) [[unlikely]] {
      return false;
    }
    receive->total = bytes;
    CopyFew(receive->buffer.address, record + sizeof header, bytes);
    receive->stage = Request::Stage::kFitted;
    receive = RequestList::After(receive);
    total += bytes;
    return true;
  };
  const uint32_t count = transport.TakeLines(link, take, [&] { return receive != nullptr; });
  posted_.RemoveBefore(receive);
  received_ += count;
  Charge(peer, total, count);
  return receive != nullptr;
}

[[gnu::flatten]] bool Engine::PollTransports() {
  bool happened = false;
  network_.transports.Each(network_.open_routes, [&](auto& transport, Route route) {
    const auto deliver = [&](Link* link, Bytes record) {
      Peer* peer = peers_[link->peer].get();
      if (peer == nullptr) [[unlikely]]
        peer = &NewPeer(link->peer, route);
      return Dispatch(*peer, record);
    };
    if constexpr (Peeks<decltype(transport)>) {
      happened |=
          transport.Poll(deliver, [&](Link* link) { return ReceiveLines(transport, link); });
    } else {
      happened |= transport.Poll(deliver);
    }
  });
  return happened;
}

[[gnu::noinline]] void Engine::Handle(Peer& peer, Bytes record) {
  Expect(record.size() >= sizeof(MoreRecord), peer);
  if (peer.loss != Failure::kNone) return;
  switch (Load<Kind>(record.data())) {
    case Kind::kReplayed:
      --received_;  // Only what it wraps was counted as sent.
      return OnReplayed(peer, record);

    case Kind::kMore:
      return OnMore(peer, record.subspan(sizeof(MoreRecord)));
    case Kind::kData:
      return OnData(peer, record);
    case Kind::kOffer:
      Expect(record.size() == sizeof(OfferRecord), peer);
      return OnOffer(peer, Load<OfferRecord>(record.data()));
    default:
      Expect(record.size() == sizeof(ControlRecord), peer);
      return OnControl(peer, Load<ControlRecord>(record.data()));
  }
}

void Engine::OnMore(Peer& peer, Bytes payload) {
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

[[gnu::noinline]] void Engine::KeepEager(Peer& peer, Bytes record) {
  const auto header = Load<EagerRecord>(record.data());
  Message::Owner message = Message::New(header.envelope, &peer, header.total, false);
  peer.storing = message.get();
  Keep(std::move(message));
  OnMore(peer, record.subspan(sizeof header));
}

void Engine::Keep(Message::Owner message) {
  unexpected_bytes_ += message->cost();
  unexpected_.Add(std::move(message));
}

void Engine::Receive(Request* receive, Message::Owner message) noexcept {
  Peer& peer = *message->peer;
  receive->Reset();
  if (message->offered) {
    Accept(peer, receive, Load<OfferRecord>(message->body()));
  } else {
    if (peer.storing == message.get()) peer.storing = nullptr;
    receive->envelope = message->envelope;
    receive->total = message->total;
    receive->moved = 0;
    Fill(peer, receive, Bytes(message->body(), message->arrived));
  }
  unexpected_bytes_ -= message->cost();
  if (!starved_.empty() && unexpected_bytes_ <= job().settings.unexpected_limit) {
    for (Peer* waiting : std::exchange(starved_, {})) GrantIfPossible(*waiting);
  }
}

[[gnu::noinline]] void Engine::GrantIfPossible(Peer& peer) {
  peer.starved = unexpected_bytes_ > job().settings.unexpected_limit;
  if (peer.starved) return starved_.push_back(&peer);
  const int64_t spent = peer.grant_size - std::exchange(peer.until_grant, peer.grant_size);
  Control(peer, {.kind = Kind::kGrant, .bytes = static_cast<uint64_t>(spent)});
}

}  // namespace ingot
