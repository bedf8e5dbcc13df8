// The sending side: turns a peer's queues into records, for as long as its link has room.
#include <algorithm>

#include "core/engine/engine.h"

namespace ingot {

template <class T>
class Engine::Outbox {
 public:
  Outbox(Engine& engine, T& transport, Peer& peer)
      : engine_(engine), transport_(transport), peer_(peer) {}

  // Replies go first, so that two ranks with full rings never wait for each other's.
  bool Flush() {
    const bool emptied = SendRemains() && SendControls() && SendMessages() && SendStreams();
    if (published_) transport_.Push(peer_.link);
    bool completed = false;
    if (peer_.controls.empty() && transport_.Drained(peer_.link)) {
      for (; !peer_.leaving.empty(); completed = true) {
        Request* request = peer_.leaving.first();
        peer_.leaving.Remove(request);
        engine_.Complete(request);
      }
    }
    if ((!emptied || !peer_.leaving.empty()) && !std::exchange(peer_.backlogged, true)) {
      engine_.backlog_.push_back(&peer_);
    }
    return published_ || completed;
  }

 private:
  // Sends `header` and as much of the buffer's [*offset, end) as fits in a record.
  template <class Header>
  bool Emit(const Header& header, const Buffer& buffer, uint64_t* offset, uint64_t end) {
    const size_t bytes = std::min<uint64_t>(end - *offset, peer_.max_record - sizeof header);
    std::byte* record = transport_.Reserve(peer_.link, sizeof header + bytes);
    if (record == nullptr) return false;
    Pack(buffer, static_cast<int64_t>(*offset), static_cast<int64_t>(bytes),
         record + sizeof header);
    Store(record, header);
    Publish(sizeof header + bytes);
    *offset += bytes;
    return true;
  }

  void Publish(size_t bytes) {
    transport_.Publish(peer_.link, bytes);
    published_ = true;
    ++peer_.other_records;
  }

  bool SendRemains() {
    if (peer_.detour == nullptr) [[likely]]
      return true;
    auto& [remains, announced, reason] = *peer_.detour;
    while (!announced || !remains.records.empty()) {
      const std::string& inner = announced ? remains.records.front() : std::string();
      std::byte* record = transport_.Reserve(peer_.link, sizeof(ReplayedRecord) + inner.size());
      if (record == nullptr) return false;
      Store(record, ReplayedRecord{Kind::kReplayed, remains.first});
      inner.copy(reinterpret_cast<char*>(record + sizeof(ReplayedRecord)), inner.size());
      Publish(sizeof(ReplayedRecord) + inner.size());
      --peer_.other_records;
      if (!std::exchange(announced, true)) continue;
      remains.records.pop_front();
      ++remains.first;
    }
    return true;
  }

  bool SendControls() {
    auto next = peer_.controls.begin();
    for (; next != peer_.controls.end(); ++next) {
      std::byte* record = transport_.Reserve(peer_.link, sizeof *next);
      if (record == nullptr) break;
      Store(record, *next);
      Publish(sizeof *next);
    }
    peer_.controls.erase(peer_.controls.begin(), next);
    return peer_.controls.empty();
  }

  bool SendMessages() {
    while (Request* send = peer_.sends.first()) {
      if (send->stage == Request::Stage::kQueued && !SendEnvelope(*send)) return false;
      if (send->stage == Request::Stage::kOffered) {
        peer_.sends.Remove(send);
        continue;
      }
      while (send->moved < send->total) {
        if (!Emit(MoreRecord{Kind::kMore}, send->buffer, &send->moved, send->total)) return false;
      }
      peer_.sends.Remove(send);
      peer_.leaving.Append(send);
    }
    return true;
  }

  bool SendEnvelope(Request& send) {
    const auto bytes = static_cast<int64_t>(send.total);
    if (send.synchronous || send.buffer.on_device() || send.failed() || bytes > peer_.eager_limit ||
        bytes + kMessageOverhead > peer_.allowance) {
      std::byte* record = transport_.Reserve(peer_.link, sizeof(OfferRecord));
      if (record == nullptr) return false;
      Store(record, engine_.MakeOffer(peer_, &send));
      Publish(sizeof(OfferRecord));
      return true;
    }
    const EagerRecord header{Kind::kEager, static_cast<uint32_t>(bytes), send.envelope};
    if (!Emit(header, send.buffer, &send.moved, send.total)) return false;
    peer_.allowance -= bytes + kMessageOverhead;
    send.stage = Request::Stage::kMoving;
    return true;
  }

  bool SendStreams() {
    for (; !peer_.streams.empty(); peer_.streams.pop_front()) {
      Peer::Stream& stream = peer_.streams.front();
      const Buffer& buffer = engine_.Lookup(peer_, stream.send_id, true).request->buffer;
      while (stream.offset < stream.end) {
        try {
          if (!Emit(DataRecord{Kind::kData, 0, stream.receive_id, stream.offset}, buffer,
                    &stream.offset, stream.end))
            return false;
        } catch (const Error& error) {
          engine_.Abort(1, error.message);  // A receiver that takes Data records cannot be told.
        }
      }
      engine_.Account(stream.send_id, stream.end - stream.begin);
    }
    return true;
  }

  Engine& engine_;
  T& transport_;
  Peer& peer_;
  bool published_ = false;
};

bool Engine::Flush(Peer& peer) {
  if (peer.loss != Failure::kNone) return false;

  LinkOf(peer);
  return network_.transports.With(
      peer.route, [&](auto& transport) { return Outbox(*this, transport, peer).Flush(); });
}

void Engine::Control(Peer& peer, const ControlRecord& record) {
  peer.controls.push_back(record);
  // With a queue already, the link is full, and trying for each new record would be quadratic.
  if (peer.controls.size() == 1) Flush(peer);
}

void Engine::SendDetached(int rank, const Envelope& envelope, Bytes bytes) {
  if (TrySendNow(rank, envelope, Buffer::OfBytes(bytes.data(), std::ssize(bytes)))) return;
  const auto send_copy = [](Engine& engine, int rank, Envelope envelope,
                            std::vector<std::byte> copy) -> Activity {
    Request send{Buffer::OfBytes(copy.data(), std::ssize(copy)), envelope};
    engine.Send(rank, &send);
    co_await Completion{send};
  };
  send_copy(*this, rank, envelope, {bytes.begin(), bytes.end()}).task->Resume();
}

void Engine::Send(int rank, Request* send, Failure failure) noexcept {
  Peer& peer = PeerFor(rank);
  send->peer = &peer;
  send->stage = Request::Stage::kQueued;
  send->cancelled = false;
  send->total = send->buffer.bytes();
  send->failure = failure;
  if constexpr (Accelerator::kLinked) {
    if (send->buffer.on_device() && TrySendCopy(peer, *send)) return;
  }
  send->moved = 0;
  peer.messages += 1;
  peer.other_records -= 1;
  peer.bytes += send->total;
  // A rank that only sends would otherwise never see its grants.
  if (peer.allowance < peer.eager_limit + kMessageOverhead) PollTransports();
  const bool first_in_line = peer.sends.empty();
  peer.sends.Append(send);
  Flush(peer);
  // The link may only look full: room that has come back is noticed by polling.
  if (first_in_line && !peer.sends.empty() && PollTransports()) Flush(peer);
}

}  // namespace ingot
