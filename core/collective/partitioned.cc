#include "core/collective/partitioned.h"

namespace ingot {

PartitionedTransfer::PartitionedTransfer(Communicator& comm, const Buffer& buffer, int partitions,
                                         int peer, int tag, bool sending)
    : comm_(comm),
      buffer_(buffer),
      type_(buffer.type),
      partitions_(partitions),
      peer_(peer),
      sending_(sending),
      agreed_(sending || peer == MPI_PROC_NULL) {
  if (sending)
    terms_ = {comm.engine.NewContext(), partitions,
              partitions == 0 ? 0 : buffer.bytes() / partitions};
  if (peer == MPI_PROC_NULL) return;
  const Envelope envelope{comm.context | kIntroductionContexts, sending ? comm.rank : peer, tag};
  if (sending) {
    // At once, so that transfers match in the order in which they were made.
    Announce(comm.engine, comm.remote->JobRank(peer), envelope, terms_).task->Resume();
    return;
  }
  unfinished = 1;
  introduction_ = {
      .buffer = Buffer::OfBytes(&terms_, sizeof terms_), .envelope = envelope, .owner = this};
  comm.engine.Receive(&introduction_);
}

PartitionedTransfer::~PartitionedTransfer() {
  if (agreed_ || Engine::Current() == nullptr) return;
  comm_.engine.Cancel(&introduction_);
  comm_.engine.WaitUntil([this] { return agreed_; });
}

// It has memory of its own, as the request may be freed before this has left.
Activity PartitionedTransfer::Announce(Engine& engine, int rank, Envelope envelope, Terms terms) {
  Request send{.buffer = Buffer::OfBytes(&terms, sizeof terms), .envelope = envelope};
  engine.Send(rank, &send);
  co_await Completion{send};
}

void PartitionedTransfer::Resume() {
  agreed_ = true;
  if (active_) PostReceives();
}

void PartitionedTransfer::Start() {
  active_ = true;
  finished_ = 0;
  if (!sending_) return agreed_ ? PostReceives() : void();
  messages_.resize(partitions_);
  handled_.assign(partitions_, false);
}

void PartitionedTransfer::PostReceives() {
  messages_.resize(terms_.partitions);
  handled_.assign(terms_.partitions, false);
  const int64_t item = buffer_.type->size();
  const bool whole_items = item != 0 && terms_.bytes % item == 0;
  if (!whole_items && !buffer_.dense() && !packed_)
    packed_.emplace(buffer_.bytes(), Predefined(MPI_BYTE));
  const Buffer target = packed_ ? packed_->buffer() : whole_items ? buffer_ : buffer_.Flat();
  const int64_t each = terms_.bytes / target.type->size();
  for (int i = 0; i < terms_.partitions; ++i) {
    const int64_t first = std::min(i * each, target.count);
    messages_[i] = {.buffer = target.Slice(first, std::min(each, target.count - first)),
                    .envelope = {terms_.context, 0, i}};
    comm_.engine.Receive(&messages_[i]);
  }
}

bool PartitionedTransfer::Landed(size_t message) {
  Request& request = messages_[message];
  if (!request.done()) return false;
  if (!sending_ && !handled_[message] && packed_) {
    Attempt(request.failure, [&] {
      Unpack(request.buffer.address, static_cast<int64_t>(message) * terms_.bytes,
             static_cast<int64_t>(request.received()), buffer_);
    });
  }
  return sending_ ? handled_[message] : (handled_[message] = true);
}

bool PartitionedTransfer::done() {
  while (agreed_ && finished_ < messages_.size() && Landed(finished_)) ++finished_;
  active_ &= !agreed_ || finished_ < messages_.size();
  return !active_;
}

int64_t PartitionedTransfer::Finish() const {
  for (const Request& message : messages_) message.ThrowIfFailed();
  const int64_t sent = terms_.partitions * terms_.bytes;
  Require(sent <= buffer_.bytes(), MPI_ERR_TRUNCATE, "the sender has ", sent,
          " bytes, but there is room for only ", buffer_.bytes());
  return sent;
}

void PartitionedTransfer::CheckPartition(int partition, bool sending) const {
  Require(sending == sending_, MPI_ERR_REQUEST, "request is a partitioned ",
          sending_ ? "send" : "receive");
  Require(partition >= 0 && partition < partitions_, MPI_ERR_ARG, "partition is ", partition,
          ", but there are ", partitions_);
}

void PartitionedTransfer::Ready(int partition) {
  CheckPartition(partition, true);
  Require(active_, MPI_ERR_REQUEST, "request is not active; call MPI_Start first");
  Require(!handled_[partition], MPI_ERR_ARG, "partition ", partition, " is ready already");
  handled_[partition] = true;
  const int64_t items = buffer_.count / partitions_;
  messages_[partition] = {.buffer = buffer_.Slice(partition * items, items),
                          .envelope = {terms_.context, 0, partition}};
  if (peer_ != MPI_PROC_NULL)
    comm_.engine.Send(comm_.remote->JobRank(peer_), &messages_[partition]);
}

bool PartitionedTransfer::Arrived(int partition) {
  CheckPartition(partition, false);
  if (!active_) return true;
  comm_.engine.Poll();
  if (!agreed_) return false;
  const int64_t bytes = buffer_.bytes() / partitions_;
  for (int64_t i = terms_.bytes == 0 ? 0 : partition * bytes / terms_.bytes;
       i < terms_.partitions && i * terms_.bytes < (partition + 1) * bytes; ++i) {
    if (!Landed(i)) return false;
    messages_[i].ThrowIfFailed();
  }
  return true;
}

}  // namespace ingot
