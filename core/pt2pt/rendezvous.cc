#include "core/pt2pt/rendezvous.h"

#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"

namespace ingot {
namespace {

// Below this, records cost less than registering a buffer.
constexpr uint64_t kSmallestBulk = 4096;
// From this size on, where the transport can both read and write, each rank moves half,
// unless data flows both ways and so both are busy anyway.
constexpr uint64_t kSmallestShared = 32768;

Failure FailureOfSender(const Peer& peer, int error) {
  return Remember({error, absl::StrCat("rank ", peer.rank, " could not send its data")});
}

}  // namespace

RtsRecord Rendezvous::Begin(Peer& peer, Request* send, bool carries) {
  send->stage = Request::Stage::kAwaitingReceiver;
  send->number = worker_.NewId();
  ++peer.open_rts;
  Side& side = sides_[send->number] = {.request = send, .sending = true, .remaining = send->total};
  const bool contiguous =
      send->total >= kSmallestBulk && send->buffer.contiguous() && !send->failed() && !carries;
  worker_.router_.With(peer.route, [&](auto& transport) {
    if (contiguous && transport.kBulk.reads)
      side.memory = transport.RegisterMemory(peer.link, send->buffer.data(), send->total);
  });
  if constexpr (Accelerator::kLinked) {
    if (send->buffer.on_device()) side.memory = RegisterOnDevice(peer, *send);
  }
  side.memory.route = peer.route;
  // A code of the program's own would mean nothing to the receiver.
  const int error = !send->failed() ? MPI_SUCCESS : Recall(send->failure).code;
  return {.kind = Kind::kRts,
          .contiguous = contiguous,
          .registered = side.memory.handle != nullptr,
          // The pipeline's envelopes hold ranks of one job.
          .pipelines = Accelerator::kLinked && !worker_.job().IsForeign(peer.rank),
          .on_device = send->buffer.on_device() || send->failed(),
          .carries = carries,
          .error = static_cast<uint16_t>(error < MPI_ERR_LASTCODE ? error : MPI_ERR_OTHER),
          .envelope = send->envelope,
          .total = send->total,
          .send_id = send->number,
          .region = side.memory.region};
}

bool Rendezvous::OnRts(Peer& peer, Bytes record) {
  worker_.Expect(record.size() >= kRtsBeforeData, peer);
  RtsRecord rts{};
  std::memcpy(static_cast<void*>(&rts), record.data(), std::min(record.size(), sizeof rts));
  const Bytes data = rts.carries != 0 ? record.subspan(kRtsBeforeData) : Bytes();
  worker_.Expect(rts.carries != 0 ? data.size() == rts.total : record.size() == sizeof rts, peer);
  if (rts.carries != 0) worker_.flow_control_.OnEager(peer, data.size());
  peer.last_rts = rts.send_id;
  if (Request* receive = worker_.TakeReceive(rts.envelope)) {
    Accept(peer, receive, rts, data.data());
    return true;
  }
  Message::Owner message =
      Message::New(rts.envelope, &peer, rts.total, sizeof rts + data.size(), true);
  message->rts() = rts;
  CopyBytes(message->body() + sizeof rts, data.data(), data.size());
  worker_.Expect(unmatched_.try_emplace({&peer, rts.send_id}, message.get()).second, peer);
  worker_.Store(std::move(message));
  return false;
}

void Rendezvous::Accept(Peer& peer, Request* receive, const RtsRecord& rts, const std::byte* data) {
  receive->stage = Request::Stage::kMoving;
  receive->envelope = rts.envelope;
  receive->total = rts.total;
  receive->peer = &peer;
  // The pipeline tells a failure with its cause.
  const bool on_device = Accelerator::kLinked && rts.pipelines != 0 && rts.carries == 0 &&
                         receive->received() != 0 &&
                         (rts.on_device != 0 || receive->buffer.on_device());
  if (rts.error != MPI_SUCCESS && !on_device) receive->failure = FailureOfSender(peer, rts.error);
  const uint64_t bytes = receive->failed() ? 0 : receive->received();
  const uint64_t moving = rts.carries != 0 ? 0 : bytes;
  if (rts.carries != 0) receive->Deposit(data, 0, bytes);
  if (moving != rts.total || moving == 0)
    peer.controls.push_back(
        {.kind = Kind::kFin, .send_id = rts.send_id, .bytes = rts.total - moving});
  if (moving == 0) peer.leaving.Append(receive);
  if (!peer.controls.empty()) worker_.Flush(peer);
  if (moving == 0) return;
  const uint64_t id = worker_.NewId();
  sides_[id] = {.request = receive, .sending = false, .remaining = bytes, .remote_id = rts.send_id};
  if (peer.loss != Failure::kNone) return;  // FailDoomed will find it.
  worker_.Connect(peer);
  if constexpr (Accelerator::kLinked) {
    if (on_device) return AcceptOnDevice(peer, id, rts);
  }
  worker_.router_.With(peer.route, [&](auto& transport) { StartMoving(transport, peer, id, rts); });
}

// The receiver reads the front of the message, and asks the sender for the rest.
template <class T>
void Rendezvous::StartMoving(T& transport, Peer& peer, uint64_t id, const RtsRecord& rts) {
  Side& side = sides_[id];
  const Buffer& buffer = side.request->buffer;
  const uint64_t bytes = side.remaining;
  const bool direct = rts.contiguous != 0 && buffer.contiguous();
  const bool reads =
      direct && T::kBulk.reads && rts.registered != 0 && rts.send_id > peer.last_stale_rts;
  if (direct && T::kBulk.writes && (!reads || (bytes >= kSmallestShared && peer.open_rts == 0)))
    side.memory = transport.RegisterMemory(peer.link, buffer.data(), bytes);
  side.memory.route = peer.route;
  const bool registered = side.memory.handle != nullptr;
  const uint64_t front = !reads ? 0 : registered ? bytes / 2 / 4096 * 4096 : bytes;
  const bool shared = SharesCopies<T> && reads && front < bytes;
  if (shared) shared_.push_back(id);
  if (front < bytes) {
    const uint32_t flags =
        ControlRecord::kRegistered * registered | ControlRecord::kShared * shared;
    worker_.SendControl(
        peer, {Kind::kCts, flags, rts.send_id, id, front, bytes - front, {side.memory.region}});
  }
  if (!reads) return;
  side.remote_region = rts.region;
  side.bulk_bytes = front;
  side.transfers = 1;
  transport.Read(peer.link, {buffer.data(), rts.region, 0, front, id});
}

bool Rendezvous::TakeOverShares() {
  bool any = false;
  for (; !shared_.empty(); shared_.pop_front()) {
    const auto found = sides_.find(shared_.front());
    if (found == sides_.end() || found->second.declined) continue;
    Side& side = found->second;
    if (side.transfers != 0) break;
    const Request& receive = *side.request;
    worker_.router_.With(receive.peer->route, [&](auto& transport) {
      if constexpr (SharesCopies<decltype(transport)>) {
        if (!transport.RetractShare(receive.peer->link, found->first)) return;
        side.bulk_offset = std::exchange(side.bulk_bytes, receive.received() - side.bulk_bytes);
        side.transfers = 1;
        transport.Read(receive.peer->link,
                       {receive.buffer.data() + side.bulk_offset, side.remote_region,
                        side.bulk_offset, side.bulk_bytes, found->first});
        any = true;
      }
    });
  }
  return any;
}

void Rendezvous::OnControl(Peer& peer, const ControlRecord& record) {
  if (record.kind == Kind::kCancel) return OnCancel(peer, record.send_id);
  if (record.kind == Kind::kAbort) return OnAbort(peer, record.send_id, record.bytes);
  const bool sending = record.kind != Kind::kPutFin;
  const uint64_t id = sending ? record.send_id : record.receive_id;
  Side* side = Find(peer, id, sending);
  if (side == nullptr) return;
  side->answered = true;
  switch (record.kind) {
    case Kind::kCts:
      return OnCts(peer, *side, record);
    case Kind::kFin:
      // Where there are rails, the reader reports these bytes, as only it knows where they went.
      if (record.flags == ControlRecord::kRead &&
          worker_.router_.With(peer.route, [](auto& transport) { return transport.kHasRails; }))
        peer.bytes_read += record.bytes;
      [[fallthrough]];
    case Kind::kPutFin:
      Account(id, record.bytes);
      break;
    case Kind::kCancelled:
      side->request->cancelled = true;
      Account(id, side->remaining);
      break;
    case Kind::kPipeline:
      if constexpr (Accelerator::kLinked) return OnPipeline(peer, *side, record);
      [[fallthrough]];
    default:
      worker_.Expect(false, peer);
  }
  worker_.Flush(peer);
}

void Rendezvous::OnCts(Peer& peer, Side& side, const ControlRecord& cts) {
  const Request& send = *side.request;
  worker_.Expect(cts.offset <= send.total && cts.bytes <= send.total - cts.offset && cts.bytes != 0,
                 peer);
  if (Accelerator::kLinked && send.failed()) worker_.Abort(1, Recall(send.failure).message);
  worker_.router_.With(peer.route, [&](auto& transport) {
    if constexpr (SharesCopies<decltype(transport)>) {
      if ((cts.flags & ControlRecord::kShared) != 0 &&
          !transport.ClaimShare(peer.link, cts.receive_id))
        return;
    }
    if ((cts.flags & ControlRecord::kRegistered) == 0 || !send.buffer.contiguous() ||
        side.bulk_bytes != 0) {
      peer.streams.push_back(
          {cts.send_id, cts.receive_id, cts.offset, cts.offset, cts.offset + cts.bytes});
      return;
    }
    side.remote_id = cts.receive_id;
    side.bulk_offset = cts.offset;
    side.bulk_bytes = cts.bytes;
    side.transfers = 1;
    transport.Write(peer.link, {send.buffer.data() + cts.offset, cts.region, cts.offset, cts.bytes,
                                cts.send_id});
  });
  if (!peer.streams.empty()) worker_.Flush(peer);
}

void Rendezvous::OnData(Peer& peer, Bytes record) {
  worker_.Expect(record.size() >= sizeof(DataRecord), peer);
  const auto header = Load<DataRecord>(record.data());
  const Bytes payload = record.subspan(sizeof header);
  const Side* side = Find(peer, header.receive_id, false);
  if (side == nullptr) return;
  Request& receive = *side->request;
  worker_.Expect(
      header.offset <= receive.received() && payload.size() <= receive.received() - header.offset,
      peer);
  receive.Deposit(payload.data(), header.offset, payload.size());
  Account(header.receive_id, payload.size());
  if (!peer.leaving.empty()) worker_.Flush(peer);
}

// If the transport could not move the bytes after all, they go in records.
void Rendezvous::OnTransferFinished(uint64_t id, bool moved) {
  const auto found = sides_.find(id);
  if (found == sides_.end() && worker_.troubled_) return;
  if (found == sides_.end())
    worker_.Abort(1, "a peer finished a message whose data was still moving");
  Side& side = found->second;
  side.declined |= !moved;
  if (--side.transfers > 0) return;
  moved = !side.declined || side.aborted;
  Peer& peer = *side.request->peer;
  if constexpr (Accelerator::kLinked) {
    if (side.pipelined) AfterReadOnDevice(id, moved);
    if (side.pipelined && !moved) return;
  }
  if (side.sending && moved) {
    peer.controls.push_back(
        {.kind = Kind::kPutFin, .receive_id = side.remote_id, .bytes = side.bulk_bytes});
  } else if (side.sending) {
    peer.streams.push_back({id, side.remote_id, side.bulk_offset, side.bulk_offset,
                            side.bulk_offset + side.bulk_bytes});
  } else {
    peer.controls.push_back({moved ? Kind::kFin : Kind::kCts, ControlRecord::kRead * moved,
                             side.remote_id, id, side.bulk_offset, side.bulk_bytes});
  }
  if (moved) Account(id, side.aborted ? side.remaining : side.bulk_bytes);
  worker_.Flush(peer);
}

Rendezvous::Side* Rendezvous::Find(Peer& peer, uint64_t id, bool sending) {
  const auto found = sides_.find(id);
  // This rank may have aborted it while the peer's answer was on the way.
  if (found == sides_.end() && worker_.troubled_) return nullptr;
  worker_.Expect(found != sides_.end() && found->second.sending == sending &&
                     found->second.request->peer == &peer && !found->second.pipelined,
                 peer);
  return &found->second;
}

void Rendezvous::Account(uint64_t id, uint64_t bytes) {
  const auto found = sides_.find(id);
  Side& side = found->second;
  Peer& peer = *side.request->peer;
  worker_.Expect(bytes <= side.remaining, peer);
  side.remaining -= bytes;
  if (side.remaining != 0) return;
  worker_.Deregister(side.memory);
  if (side.sending) --peer.open_rts;
  side.request->stage = Request::Stage::kMoving;
  peer.leaving.Append(side.request);
  sides_.erase(found);
}

// With no answer, the sender learns that it was too late when its message is taken.
void Rendezvous::OnCancel(Peer& peer, uint64_t send_id) {
  const auto found = unmatched_.find({&peer, send_id});
  if (found == unmatched_.end()) return;
  worker_.flow_control_.OnFreed(*worker_.Claim(found->second));
  worker_.SendControl(peer, {.kind = Kind::kCancelled, .send_id = send_id});
}

void Rendezvous::OnAbort(Peer& peer, uint64_t send_id, uint16_t error) {
  worker_.Expect(error != MPI_SUCCESS, peer);
  if (const auto found = unmatched_.find({&peer, send_id}); found != unmatched_.end()) {
    found->second->rts().error = error;
    found->second->rts().pipelines = 0;
    return;
  }
  for (auto& [id, side] : sides_) {
    if (side.sending || side.request->peer != &peer || side.remote_id != send_id) continue;
    side.aborted = true;
    side.request->failure = FailureOfSender(peer, error);
    if (side.transfers == 0 && !side.pipelined) Account(id, side.remaining);
    worker_.Flush(peer);
    return;
  }
}

void Rendezvous::DeregisterAll() {
  for (auto& [id, side] : sides_) worker_.Deregister(std::exchange(side.memory, {}));
  shared_.clear();
}

bool Rendezvous::FailDoomed() {
  std::vector<uint64_t> abandoned;
  const size_t before = sides_.size();
  for (auto entry = sides_.begin(); entry != sides_.end();) {
    const auto current = entry++;
    const Side& side = current->second;
    Request* request = side.request;
    if (request->peer->loss != Failure::kNone && !side.pipelined) {
      worker_.Deregister(side.memory);
      sides_.erase(current);
      worker_.Fail(request, request->peer->loss);
    } else if (side.sending && !side.answered &&
               worker_.LossFor(Request::kNobody, request->envelope.context) != Failure::kNone) {
      abandoned.push_back(current->first);
    }
  }
  // The receiver may have left the collective, and MPI, so no answer is awaited. If it reads the
  // buffer yet, it sees the Abort before it completes, as this send completes only after that left.
  for (const uint64_t id : abandoned) {
    Request& send = *sides_[id].request;
    send.failure = worker_.LossFor(Request::kNobody, send.envelope.context);
    send.peer->controls.push_back({.kind = Kind::kAbort,
                                   .send_id = id,
                                   .bytes = static_cast<uint64_t>(Recall(send.failure).code)});
    Account(id, sides_[id].remaining);
    worker_.Flush(*send.peer);
  }
  return !abandoned.empty() || sides_.size() != before;
}

}  // namespace ingot
