#include "core/pt2pt/device_pipeline.h"

#include <array>

#include "core/datatype/on_device.h"

namespace ingot {
namespace {

constexpr int64_t kChunkBytes = 512 << 10;
constexpr int64_t kStages = 4;
constexpr int64_t kLargestRelay = 128 << 20;

struct Verdict {
  int32_t code = MPI_SUCCESS;
  std::array<char, 252> message{};
};

template <class T>
Buffer BytesOf(T& value) {
  return Buffer::OfBytes(&value, sizeof value);
}

}  // namespace

// One chunk on its way between the program's buffer and a message. After a failure it carries
// nothing, and the two ranks go through the motions.
class Rendezvous::DevicePipeline::Stage {
 public:
  // Returns the message's buffer. A sender must wait for Done before it sends that.
  Buffer Begin(const DevicePipeline& pipeline, int64_t chunk, bool sending) {
    request_ = pipeline.request_;
    const Buffer& buffer = request_->buffer;
    offset_ = chunk * kChunkBytes;
    bytes_ = std::min(pipeline.bytes_ - offset_, kChunkBytes);
    Buffer wire = Buffer::OfBytes(nullptr, 0);
    Attempt(request_->failure, [&] {
      if (buffer.contiguous()) {
        wire = Buffer::OfBytes(buffer.data() + offset_, bytes_);
        return;
      }
      if (memory_ == nullptr) Allocate();
      if (sending && copier_ != nullptr)
        copier_->Gather(RunsOf(buffer, offset_, bytes_), memory_.get());
      if (sending && copier_ == nullptr) Pack(buffer, offset_, bytes_, memory_.get());
      wire = Buffer::OfBytes(memory_.get(), bytes_);
    });
    return wire;
  }

  // For a receiver whose message has arrived.
  void Deliver() {
    if (memory_ == nullptr || std::cmp_not_equal(message.total, bytes_)) return;
    Attempt(request_->failure, [&] {
      if (copier_ == nullptr) return Unpack(memory_.get(), offset_, bytes_, request_->buffer);
      copier_->Scatter(memory_.get(), RunsOf(request_->buffer, offset_, bytes_));
    });
  }

  bool Done() {
    bool done = true;
    if (copier_ != nullptr) Attempt(request_->failure, [&] { done = copier_->Done(); });
    return done;
  }

  Request message{};

 private:
  // Its first chunk is its largest.
  void Allocate() {
    const Buffer& buffer = request_->buffer;
    if (buffer.on_device()) copier_ = accel::Copier::On(buffer.first());
    memory_ = buffer.on_device() ? accel::Pinned(buffer.first(), bytes_)
                                 : accel::Block(new std::byte[bytes_]);
  }

  Request* request_ = nullptr;
  int64_t offset_ = 0;
  int64_t bytes_ = 0;
  accel::Block memory_;
  std::unique_ptr<accel::Copier> copier_;
};

void Rendezvous::DevicePipeline::Post(Request& message, Tag tag, const Buffer& buffer,
                                      bool sending) const {
  Peer& peer = *request_->peer;
  message = {.buffer = buffer,
             .envelope = {context::From(context::Space::kDevicePipeline, channel_),
                          sending ? worker_->job().rank : peer.rank, tag},
             .from = peer.rank};
  if (!sending) return worker_->Receive(&message);
  // The report has counted the whole message already.
  peer.messages -= 1;
  peer.other_records += 1;
  peer.bytes -= buffer.bytes();
  worker_->Send(peer.rank, &message);
}

bool Rendezvous::DevicePipeline::SharesNode() const {
  const Peer& peer = *request_->peer;
  return peer.route == kSelfRoute ||
         (worker_->job().settings.cuda_ipc && worker_->table_.SharesHost(peer.rank));
}

void Rendezvous::DevicePipeline::Finish(const char* path) const {
  if (path != nullptr) worker_->rendezvous_.CountDeviceTraffic(path, bytes_);
  Peer& peer = *request_->peer;
  worker_->rendezvous_.Account(id_, bytes_);
  worker_->Flush(peer);
}

Activity Rendezvous::DevicePipeline::Send(DevicePipeline pipeline, bool with_ticket) {
  Request& send = *pipeline.request_;
  Request talk{};
  bool copied = false;
  if (with_ticket) {
    accel::Ticket ticket{};
    pipeline.Post(talk, kTicket, BytesOf(ticket), false);
    co_await Completion{talk};
    accel::Block target;
    std::unique_ptr<accel::Copier> copier;
    Attempt(send.failure, [&] {
      if (!send.buffer.on_device()) return;
      auto* address = reinterpret_cast<std::byte*>(ticket.address);
      if (send.peer->route != kSelfRoute) {
        if (!pipeline.SharesNode()) return;
        target = accel::Redeem(send.buffer.first(), send.peer->rank, ticket);
        address = target.get();
        if (address == nullptr) return;
      }
      copier = accel::Copier::On(send.buffer.first());
      copier->Gather(RunsOf(send.buffer, 0, pipeline.bytes_), address);
    });
    while (copier != nullptr && !copied && send.failure == Failure::kNone) {
      co_await pipeline.worker_->NextPoll();
      Attempt(send.failure, [&] { copied = copier->Done(); });
    }
    copier.reset();
    pipeline.Post(talk, kCopied, BytesOf(copied), true);
    co_await Completion{talk};
  }

  if (!copied) {
    std::array<Stage, kStages> stages;
    std::array<Buffer, kStages> wires{};
    const int64_t chunks = (pipeline.bytes_ + kChunkBytes - 1) / kChunkBytes;
    // Each chunk's copy starts before the one ahead of it is sent.
    for (int64_t chunk = 0; chunk <= chunks; ++chunk) {
      if (chunk < chunks) {
        co_await Completion{stages[chunk % kStages].message};
        wires[chunk % kStages] = stages[chunk % kStages].Begin(pipeline, chunk, true);
      }
      if (chunk == 0) continue;
      Stage& ahead = stages[(chunk - 1) % kStages];
      while (!ahead.Done()) co_await pipeline.worker_->NextPoll();
      Buffer& wire = wires[(chunk - 1) % kStages];
      if (send.failure != Failure::kNone) wire.count = 0;
      pipeline.Post(ahead.message, kChunk, wire, true);
    }
    for (Stage& stage : stages) co_await Completion{stage.message};
  }

  Verdict verdict;
  if (send.failure != Failure::kNone) {
    verdict.code = Recall(send.failure).code;
    Recall(send.failure).message.copy(verdict.message.data(), verdict.message.size() - 1);
  }
  pipeline.Post(talk, kVerdict,
                Buffer::OfBytes(&verdict, verdict.code == MPI_SUCCESS ? 0 : sizeof verdict), true);
  co_await Completion{talk};
  pipeline.Finish(copied ? "ipc" : "pipeline");
}

Activity Rendezvous::DevicePipeline::Receive(DevicePipeline pipeline) {
  Request& receive = *pipeline.request_;
  const Buffer& buffer = receive.buffer;
  std::optional<accel::Ticket> ticket;
  // What a sender cannot write into, it writes beside, and the data still stays on the devices.
  accel::Block relay;
  if (pipeline.worker_->rendezvous_.sides_[pipeline.id_].far_device && buffer.on_device() &&
      pipeline.SharesNode()) {
    const auto ticket_for = [&](const std::byte* data) {
      return receive.peer->route == kSelfRoute
                 ? accel::Ticket{.address = reinterpret_cast<uintptr_t>(data)}
                 : accel::Share(data, pipeline.bytes_);
    };
    Attempt(receive.failure, [&] {
      if (buffer.dense()) ticket = ticket_for(buffer.data());
      if (!ticket && pipeline.bytes_ <= kLargestRelay)
        relay = accel::Beside(buffer.first(), pipeline.bytes_);
      if (relay != nullptr) ticket = ticket_for(relay.get());
    });
  }
  pipeline.worker_->SendControl(*receive.peer,
                                {.kind = Kind::kPipeline,
                                 .flags = ControlRecord::kTicket * ticket.has_value(),
                                 .send_id = pipeline.channel_,
                                 .bytes = static_cast<uint64_t>(pipeline.bytes_)});
  Request talk{};
  uint8_t copied = 0;
  if (ticket) {
    pipeline.Post(talk, kTicket, BytesOf(*ticket), true);
    co_await Completion{talk};
    pipeline.Post(talk, kCopied, BytesOf(copied), false);
    co_await Completion{talk};
  }

  if (copied != 0 && relay != nullptr) {
    std::unique_ptr<accel::Copier> copier;
    Attempt(receive.failure, [&] {
      copier = accel::Copier::On(buffer.first());
      copier->Scatter(relay.get(), RunsOf(buffer, 0, pipeline.bytes_));
    });
    for (bool done = false; !done && receive.failure == Failure::kNone;) {
      co_await pipeline.worker_->NextPoll();
      Attempt(receive.failure, [&] { done = copier->Done(); });
    }
  }
  relay = nullptr;

  if (copied == 0) {
    std::array<Stage, kStages> stages;
    const int64_t chunks = (pipeline.bytes_ + kChunkBytes - 1) / kChunkBytes;
    const auto expect = [&](int64_t chunk) {
      Stage& stage = stages[chunk % kStages];
      if (chunk < chunks)
        pipeline.Post(stage.message, kChunk, stage.Begin(pipeline, chunk, false), false);
    };
    for (int64_t chunk = 0; chunk < kStages; ++chunk) expect(chunk);
    // Each chunk's copy starts before the one ahead of it is waited for.
    for (int64_t chunk = 0; chunk <= chunks; ++chunk) {
      if (chunk < chunks) {
        co_await Completion{stages[chunk % kStages].message};
        stages[chunk % kStages].Deliver();
      }
      if (chunk == 0) continue;
      while (!stages[(chunk - 1) % kStages].Done()) co_await pipeline.worker_->NextPoll();
      expect(chunk - 1 + kStages);
    }
  }

  Verdict verdict;
  pipeline.Post(talk, kVerdict, BytesOf(verdict), false);
  co_await Completion{talk};
  if (verdict.code != MPI_SUCCESS) {
    verdict.message.back() = '\0';
    receive.failure =
        Remember({verdict.code, absl::StrCat("rank ", receive.peer->rank,
                                             " could not send: ", verdict.message.data())});
  }
  pipeline.Finish(nullptr);
}

bool Rendezvous::DevicePipeline::TrySendCopy(Worker& worker, Peer& peer, Request& send) {
  struct Copied final : Task {
    Copied(Worker& worker, Request& send)
        : worker(worker), send(send), copy(send.buffer.bytes(), Predefined(MPI_BYTE)) {}
    void Resume() override {
      worker.Complete(&send);
      delete this;
    }

    Worker& worker;
    Request& send;
    Scratch copy;
    Request message{};
  };

  std::unique_ptr<Copied> copied;
  Attempt(send.failure, [&] {
    copied = std::make_unique<Copied>(worker, send);
    Copy(send.buffer, copied->copy.buffer());
  });
  if (send.failure != Failure::kNone) return false;
  send.stage = Request::Stage::kMoving;
  copied->unfinished = 1;
  copied->message = {
      .buffer = copied->copy.buffer(), .envelope = send.envelope, .owner = copied.get()};
  worker.Send(peer.rank, &copied.release()->message);
  return true;
}

}  // namespace ingot
