// The sending side: turns a peer's queues into records, for as long as its link has room.
#include <algorithm>

#include "core/pt2pt/eager.h"

namespace ingot {

template <class T>
class Worker::Outbox {
 public:
  Outbox(Worker& worker, T& transport, Peer& peer)
      : worker_(worker), transport_(transport), peer_(peer) {}

  // Replies go first, so that two ranks with full rings never wait for each other's.
  bool Flush() {
    const bool emptied =
        Replay() && SendControls() && SendMessages() && AnnounceHeld() && SendStreams();
    if (published_) transport_.Push(peer_.link);
    bool completed = false;
    if (peer_.controls.empty() && transport_.Drained(peer_.link)) {
      for (; !peer_.leaving.empty(); completed = true) {
        Request* request = peer_.leaving.first();
        peer_.leaving.Remove(request);
        worker_.Complete(request);
      }
    }
    if ((!emptied || !peer_.leaving.empty()) && !std::exchange(peer_.backlogged, true))
      worker_.backlog_.push_back(&peer_);
    return published_ || completed;
  }

 private:
  template <class Fill>
  bool Put(size_t bytes, Fill fill) {
    if (!PutRecord<false, false>(transport_, peer_.link, bytes, fill)) return false;
    ++peer_.other_records;
    return published_ = true;
  }
  bool Put(const ControlRecord& control) {
    return Put(control.size(),
               [&](std::byte* record) { std::memcpy(record, &control, control.size()); });
  }

  // Sends `header` and as much of the buffer's [*offset, end) as fits in a record.
  template <class Header>
  bool PutPiece(const Header& header, const Buffer& buffer, uint64_t* offset, uint64_t end) {
    const auto bytes =
        static_cast<int64_t>(std::min<uint64_t>(end - *offset, peer_.max_record - sizeof header));
    return Put(sizeof header + bytes, [&](std::byte* record) {
      Pack(buffer, static_cast<int64_t>(*offset), bytes, record + sizeof header);
      ingot::Store(record, header);
      *offset += bytes;
    });
  }

  bool Replay() {
    if (peer_.failover == nullptr) [[likely]]
      return true;
    Unacknowledged& left = peer_.failover->unacknowledged;
    // The first wraps nothing, so that the peer fails over even if nothing was lost.
    for (bool& announced = peer_.failover->announced; !announced || !left.records.empty();) {
      const std::string& inner = announced ? left.records.front() : std::string();
      const auto fill = [&](std::byte* record) {
        ingot::Store(record, ReplayedRecord{Kind::kReplayed, left.first});
        inner.copy(reinterpret_cast<char*>(record + sizeof(ReplayedRecord)), inner.size());
      };
      if (!Put(sizeof(ReplayedRecord) + inner.size(), fill)) return false;
      --peer_.other_records;
      if (!std::exchange(announced, true)) continue;
      left.records.pop_front();
      ++left.first;
    }
    return true;
  }

  bool SendControls() {
    std::vector<ControlRecord>& controls = peer_.controls;
    size_t& sent = peer_.controls_sent;
    while (sent < controls.size() && Put(controls[sent])) ++sent;
    // Erasing only once half have gone keeps the cost of each constant.
    if (2 * sent >= controls.size())
      controls.erase(controls.begin(),
                     controls.begin() + static_cast<ptrdiff_t>(std::exchange(sent, 0)));
    return controls.empty();
  }

  bool SendMessages() {
    using enum Request::Stage;
    while (true) {
      if (!peer_.held.empty() && (peer_.sends.empty() || peer_.sends.first()->stage == kQueued))
        FlowControl::Release(peer_);
      Request* send = peer_.sends.first();
      if (send == nullptr) return true;
      if (send->stage == kQueued && FlowControl::Hold(peer_, *send, NeedsRts(*send))) continue;
      if (send->stage != kMoving && !(NeedsRts(*send) ? SendRts(*send) : SendEager(*send)))
        return false;
      while (send->stage == kMoving && send->moved < send->total) {
        if (!PutPiece(FragmentRecord{Kind::kFragment}, send->buffer, &send->moved, send->total))
          return false;
      }
      peer_.sends.Remove(send);
      if (send->stage == kMoving) peer_.leaving.Append(send);
    }
  }

  bool MayBeEager(const Request& send) const {
    const auto bytes = static_cast<int64_t>(send.total);
    return !send.buffer.on_device() && !send.failed() && bytes <= peer_.eager_limit &&
           bytes + kMessageOverhead <= peer_.credits;
  }
  bool NeedsRts(const Request& send) const { return send.synchronous || !MayBeEager(send); }

  // Before the record is published, or it might arrive first.
  void Trace(const Request& send) {
    if (worker_.traces_) [[unlikely]]
      worker_.supervisor_.OnMessage(peer_.rank, static_cast<int64_t>(send.total));
  }

  bool SendRts(Request& send) {
    const auto bytes = static_cast<int64_t>(send.total);
    const bool carries = MayBeEager(send) && kRtsBeforeData + bytes <= peer_.max_record;
    return Put(carries ? kRtsBeforeData + bytes : sizeof(RtsRecord), [&](std::byte* record) {
      Trace(send);
      const RtsRecord rts = worker_.rendezvous_.Begin(peer_, &send, carries);
      if (!carries) return ingot::Store(record, rts);
      std::memcpy(record, &rts, kRtsBeforeData);
      Pack(send.buffer, 0, bytes, record + kRtsBeforeData);
      peer_.credits -= bytes + kMessageOverhead;
    });
  }

  bool SendEager(Request& send) {
    const size_t bytes = std::min<uint64_t>(send.total, peer_.max_record - sizeof(EagerRecord));
    return Put(sizeof(EagerRecord) + bytes, [&](std::byte* record) {
      EncodeEager(record, peer_, send.envelope, send.total,
                  [&](std::byte* to) { Pack(send.buffer, 0, static_cast<int64_t>(bytes), to); });
      Trace(send);
      send.moved = bytes;
      send.stage = Request::Stage::kMoving;
    });
  }

  // It follows the sends that were pulled, so the receiver has seen those before it pulls again.
  bool AnnounceHeld() {
    if (peer_.held.empty()) [[likely]]
      return true;
    for (auto& [context, held] : peer_.held) {
      ControlRecord holding{.kind = Kind::kHolding};
      holding.held = held.tags;
      if (!held.announced && !Put(holding)) return false;
      held.announced = true;
    }
    std::erase_if(peer_.held, [](const auto& entry) { return entry.second.sends.empty(); });
    peer_.ReviewImmediateLimit();
    return true;
  }

  bool SendStreams() {
    for (; !peer_.streams.empty(); peer_.streams.pop_front()) {
      Peer::Stream& stream = peer_.streams.front();
      const Rendezvous::Side* side = worker_.rendezvous_.Find(peer_, stream.send_id, true);
      if (side == nullptr) continue;
      while (stream.offset < stream.end) {
        try {
          if (!PutPiece(DataRecord{Kind::kData, 0, stream.receive_id, stream.offset},
                        side->request->buffer, &stream.offset, stream.end))
            return false;
        } catch (const Error& error) {
          worker_.Abort(1, error.message);  // A receiver that takes Data records cannot be told.
        }
      }
      worker_.rendezvous_.Account(stream.send_id, stream.end - stream.begin);
    }
    return true;
  }

  Worker& worker_;
  T& transport_;
  Peer& peer_;
  bool published_ = false;
};

bool Worker::Flush(Peer& peer) {
  if (peer.loss != Failure::kNone) return false;
  Connect(peer);
  return router_.With(peer.route,
                      [&](auto& transport) { return Outbox(*this, transport, peer).Flush(); });
}

void Worker::SendControl(Peer& peer, const ControlRecord& record) {
  if (peer.loss != Failure::kNone) return;
  peer.controls.push_back(record);
  // With a queue already the link is full, and the backlog will try again.
  if (peer.controls.size() == 1) Flush(peer);
}

[[gnu::flatten]] bool Worker::TrySend(int rank, const Envelope& envelope, const Buffer& buffer) {
  const int64_t bytes = buffer.bytes();
  return !buffer.on_device() &&
         TrySendWith<false>(rank, envelope.ByField(), bytes,
                            [&](std::byte* to) { Pack(buffer, 0, bytes, to); });
}

void Worker::Send(int rank, Request* send, Failure failure) noexcept {
  Peer& peer = PeerFor(rank);
  send->peer = &peer;
  send->stage = Request::Stage::kQueued;
  send->cancelled = false;
  send->total = send->buffer.bytes();
  send->failure = failure;
  if (const Failure loss = LossFor(rank, send->envelope.context); loss != Failure::kNone)
      [[unlikely]]
    return Fail(send, loss);
  if constexpr (Accelerator::kLinked) {
    if (send->buffer.on_device() && rendezvous_.TrySendCopy(peer, *send)) return;
  }
  peer.messages += 1;
  peer.other_records -= 1;
  peer.bytes += send->total;
  // A rank that only sends would otherwise never see its credits.
  if (peer.credits < peer.eager_limit + kMessageOverhead) PollTransports();
  const bool first_in_line = peer.sends.empty();
  peer.sends.Append(send);
  Flush(peer);
  // The link may only look full: room that has come back is noticed by polling.
  if (first_in_line && !peer.sends.empty() && PollTransports()) Flush(peer);
}

void Worker::SendDetached(int rank, const Envelope& envelope, Bytes bytes) {
  if (TrySend(rank, envelope, Buffer::OfBytes(bytes.data(), std::ssize(bytes)))) return;
  const auto send_copy = [](Worker& worker, int rank, Envelope envelope,
                            std::vector<std::byte> copy) -> Activity {
    Request send{Buffer::OfBytes(copy.data(), std::ssize(copy)), envelope};
    worker.Send(rank, &send);
    co_await Completion{send};
  };
  send_copy(*this, rank, envelope, {bytes.begin(), bytes.end()}).task->Resume();
}

}  // namespace ingot
