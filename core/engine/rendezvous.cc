// Large and synchronous messages, and cancellation. Each side counts down the bytes of the
// message, whichever way they went, and is done at zero.
#include "core/engine/engine.h"

namespace ingot {
namespace {

// Below this, records cost less than exposing a buffer.
constexpr uint64_t kSmallestBulk = 4096;
// From this size on, where the transport can both read and write, each rank moves half,
// unless data flows both ways and so both are busy anyway.
constexpr uint64_t kSmallestShared = 32768;

}  // namespace

OfferRecord Engine::MakeOffer(Peer& peer, Request* send) {
  send->stage = Request::Stage::kOffered;
  send->number = next_id_++;
  ++peer.offers;
  Rendezvous& state =
      rendezvous_[send->number] = {.request = send, .sending = true, .remaining = send->total};
  const bool contiguous =
      send->total >= kSmallestBulk && send->buffer.contiguous() && !send->failed();
  network_.transports.With(peer.route, [&](auto& transport) {
    if (contiguous && transport.kBulk.reads)
      state.exposure = transport.Expose(peer.link, send->buffer.data(), send->total);
  });
  if constexpr (Accelerator::kLinked) {
    if (send->buffer.on_device()) state.exposure = ExposeOnDevice(peer, *send);
  }
  state.exposure.route = peer.route;
  return {Kind::kOffer,
          contiguous,
          state.exposure.handle != nullptr,
          Accelerator::kLinked,
          send->buffer.on_device() || send->failed(),
          send->envelope,
          send->total,
          send->number,
          state.exposure.region};
}

void Engine::OnOffer(Peer& peer, const OfferRecord& offer) {
  if (Request* receive = posted_.Take(offer.envelope)) return Accept(peer, receive, offer);
  Message::Owner message = Message::New(offer.envelope, &peer, offer.total, true);
  Store(message->body(), offer);
  Keep(std::move(message));
}

void Engine::Accept(Peer& peer, Request* receive, const OfferRecord& offer) {
  receive->stage = Request::Stage::kMoving;
  receive->envelope = offer.envelope;
  receive->total = offer.total;
  receive->peer = &peer;
  const uint64_t bytes = receive->received();
  const uint64_t id = next_id_++;
  Rendezvous& state = rendezvous_[id] = {
      .request = receive, .sending = false, .remaining = bytes, .remote_id = offer.send_id};
  if (peer.loss != Failure::kNone) return;  // FailDoomed will find it.
  if (receive->truncated() || bytes == 0) {
    Control(peer, {.kind = Kind::kSettled, .send_id = offer.send_id, .bytes = offer.total - bytes});
  }
  if (bytes == 0) {
    Account(id, 0);
    Flush(peer);
    return;
  }

  Link* link = LinkOf(peer);
  if constexpr (Accelerator::kLinked) {
    if (offer.relays != 0 && (offer.on_device != 0 || receive->buffer.on_device()))
      return AcceptOnDevice(peer, id, offer);
  }
  network_.transports.With(peer.route, [&](auto& transport) {
    const bool direct = offer.contiguous != 0 && receive->buffer.contiguous();
    const bool reads = direct && transport.kBulk.reads && offer.exposed != 0;
    if (direct && transport.kBulk.writes &&
        (!reads || (bytes >= kSmallestShared && peer.offers == 0))) {
      state.exposure = transport.Expose(link, receive->buffer.data(), bytes);
    }
    state.exposure.route = peer.route;
    const bool exposed = state.exposure.handle != nullptr;
    state.bulk_bytes = !reads ? 0 : exposed ? bytes / 2 / 4096 * 4096 : bytes;
    if (state.bulk_bytes < bytes) {
      Control(peer, {Kind::kClear,
                     exposed,
                     offer.send_id,
                     id,
                     state.bulk_bytes,
                     bytes - state.bulk_bytes,
                     {state.exposure.region}});
    }
    if (reads)
      transport.Read(link, {receive->buffer.data(), offer.region, 0, state.bulk_bytes, id});
  });
}

void Engine::OnControl(Peer& peer, const ControlRecord& record) {
  switch (record.kind) {
    case Kind::kClear:
      return OnClear(peer, record);
    case Kind::kCancel:
      return OnCancel(peer, record);
    case Kind::kGrant:
      Expect(record.bytes <= static_cast<uint64_t>(4 * peer.grant_size - peer.allowance), peer);
      peer.allowance += static_cast<int64_t>(record.bytes);
      return;
    case Kind::kWritten:
      Lookup(peer, record.receive_id, false);
      Account(record.receive_id, record.bytes);
      break;
    case Kind::kSettled:
      Lookup(peer, record.send_id, true);
      // Where there are rails, the reader reports these bytes, as only it knows where they went.
      if (record.exposed != 0 &&
          network_.transports.With(peer.route, [](auto& t) { return t.kHasRails; })) {
        peer.bytes -= record.bytes;
      }
      Account(record.send_id, record.bytes);
      break;
    case Kind::kCancelled: {
      const Rendezvous& state = Lookup(peer, record.send_id, true);
      state.request->cancelled = true;
      Account(record.send_id, state.remaining);
      break;
    }
    case Kind::kRelay:
      if constexpr (Accelerator::kLinked) return OnRelay(peer, record);
      [[fallthrough]];
    default:
      Expect(false, peer);
  }
  Flush(peer);
}

void Engine::OnClear(Peer& peer, const ControlRecord& clear) {
  Rendezvous& state = Lookup(peer, clear.send_id, true);
  const Request& send = *state.request;
  Expect(clear.offset <= send.total && clear.bytes <= send.total - clear.offset && clear.bytes != 0,
         peer);
  if (Accelerator::kLinked && send.failed()) Abort(1, Recall(send.failure).message);
  if (clear.exposed == 0 || !send.buffer.contiguous() || state.bulk_bytes != 0) {
    peer.streams.push_back(
        {clear.send_id, clear.receive_id, clear.offset, clear.offset, clear.offset + clear.bytes});
    Flush(peer);
    return;
  }
  state.remote_id = clear.receive_id;
  state.bulk_offset = clear.offset;
  state.bulk_bytes = clear.bytes;
  network_.transports.With(peer.route, [&](auto& transport) {
    transport.Write(peer.link, {send.buffer.data() + clear.offset, clear.region, clear.offset,
                                clear.bytes, clear.send_id});
  });
}

void Engine::OnData(Peer& peer, Bytes record) {
  Expect(record.size() >= sizeof(DataRecord), peer);
  const auto header = Load<DataRecord>(record.data());
  const Bytes payload = record.subspan(sizeof header);
  Request& receive = *Lookup(peer, header.receive_id, false).request;
  Expect(
      header.offset <= receive.received() && payload.size() <= receive.received() - header.offset,
      peer);
  Deposit(receive, payload.data(), header.offset, payload.size());
  Account(header.receive_id, payload.size());
  if (!peer.leaving.empty()) Flush(peer);
}

// If the transport could not move the bytes after all, they go in records.
void Engine::OnBulkFinished(uint64_t id, bool moved) {
  if (const auto direct = direct_moves_.extract(id)) {
    direct.mapped()->cancelled = !moved;
    return Complete(direct.mapped());
  }
  const auto found = rendezvous_.find(id);
  if (found == rendezvous_.end() && has_losses()) return;
  if (found == rendezvous_.end()) Abort(1, "a peer settled a message whose data was still moving");
  const Rendezvous state = found->second;
  Peer& peer = *state.request->peer;
  if constexpr (Accelerator::kLinked) {
    if (state.by_relay) AfterReadOnDevice(id, moved);
    if (state.by_relay && !moved) return;
  }
  if (state.sending && moved) {
    peer.controls.push_back(
        {.kind = Kind::kWritten, .receive_id = state.remote_id, .bytes = state.bulk_bytes});
  } else if (state.sending) {
    peer.streams.push_back({id, state.remote_id, state.bulk_offset, state.bulk_offset,
                            state.bulk_offset + state.bulk_bytes});
  } else {
    peer.controls.push_back(
        {moved ? Kind::kSettled : Kind::kClear, moved, state.remote_id, id, 0, state.bulk_bytes});
  }
  if (moved) Account(id, state.bulk_bytes);
  Flush(peer);
}

Engine::Rendezvous& Engine::Lookup(Peer& peer, uint64_t id, bool sending) {
  const auto found = rendezvous_.find(id);
  Expect(found != rendezvous_.end() && found->second.sending == sending &&
             found->second.request->peer == &peer && !found->second.by_relay,
         peer);
  return found->second;
}

// The caller flushes the peer, which completes the request.
void Engine::Account(uint64_t id, uint64_t bytes) {
  const auto found = rendezvous_.find(id);
  Rendezvous& state = found->second;
  Peer& peer = *state.request->peer;
  Expect(bytes <= state.remaining, peer);
  state.remaining -= bytes;
  if (state.remaining != 0) return;
  Conceal(state.exposure);
  if (state.sending) --peer.offers;
  state.request->stage = Request::Stage::kMoving;
  peer.leaving.Append(state.request);
  rendezvous_.erase(found);
}

void Engine::Cancel(Request* request) {
  using enum Request::Stage;
  if (request->stage == kOffered) {
    ControlRecord cancel{.kind = Kind::kCancel, .send_id = request->number};
    cancel.envelope = request->envelope;
    return Control(*request->peer, cancel);
  }
  if (request->stage == kQueued) {
    request->peer->sends.Remove(request);
  } else if (request->stage == kPosted || request->stage == kIndexed) {
    posted_.Remove(request);
  } else {
    return;
  }
  request->cancelled = true;
  request->total = 0;
  Complete(request);
}

// With no answer, the sender learns that it was too late when its message is taken.
void Engine::OnCancel(Peer& peer, const ControlRecord& cancel) {
  Message* message = unexpected_.FindIf(cancel.envelope, [&](Message& each) {
    return each.offered && each.peer == &peer &&
           Load<OfferRecord>(each.body()).send_id == cancel.send_id;
  });
  if (message == nullptr) return;
  unexpected_bytes_ -= unexpected_.Remove(message)->cost();
  Control(peer, {.kind = Kind::kCancelled, .send_id = cancel.send_id});
}

}  // namespace ingot
