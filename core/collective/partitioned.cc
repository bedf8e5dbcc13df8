#include "core/collective/partitioned.h"

namespace ingot {

PartitionedTransfer::PartitionedTransfer(Communicator& comm, const Buffer& buffer, int partitions,
                                         int peer, int tag, bool sending)
    : comm_(comm),
      buffer_(buffer),
      type_(buffer.type),
      partitions_(partitions),
      peer_(peer),
      sending_(sending) {
  // With no partitions, one empty message still tells the receiver that the sender has started.
  if (sending)
    terms_ = {comm.worker.NewContext(), std::max(partitions, 1),
              buffer.bytes() / std::max(partitions, 1)};
  if (peer == MPI_PROC_NULL) return;
  const Envelope envelope{context::In(context::Space::kPartitionTerms, comm.context),
                          sending ? comm.rank : peer, tag};
  if (sending) {
    comm.worker.SendDetached(comm.remote->JobRank(peer), envelope,
                             std::as_bytes(std::span(&terms_, 1)));
    return;
  }
  introduction_ = new Introduction();
  introduction_->transfer = this;
  introduction_->unfinished = 1;
  introduction_->receive = {Buffer::OfBytes(&introduction_->terms, sizeof(Terms)), envelope,
                            introduction_, comm.remote->JobRank(peer)};
  comm.worker.Receive(&introduction_->receive);
}

PartitionedTransfer::~PartitionedTransfer() {
  if (introduction_ == nullptr) return;
  introduction_->transfer = nullptr;
  introduction_->receive.from = Request::kNobody;
}

void PartitionedTransfer::Introduction::Resume() {
  if (transfer != nullptr) {
    transfer->introduction_ = nullptr;
    transfer->terms_ = terms;
    transfer->failure_ = receive.failure;
    if (transfer->active_) transfer->PostReceives();
  }
  delete this;
}

void PartitionedTransfer::Start() {
  active_ = true;
  finished_ = 0;
  if (!sending_) return introduction_ == nullptr ? PostReceives() : void();
  messages_.resize(terms_.partitions);
  handled_.assign(terms_.partitions, false);
  if (partitions_ == 0) Send(0);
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
                    .envelope = {terms_.context, 0, i},
                    .from = comm_.remote->JobRank(peer_)};
    comm_.worker.Receive(&messages_[i]);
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
  if (introduction_ != nullptr) return !active_;
  while (finished_ < messages_.size() && Landed(finished_)) ++finished_;
  active_ &= finished_ < messages_.size();
  return !active_;
}

int64_t PartitionedTransfer::Finish() const {
  ThrowIf(failure_);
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
  Send(partition);
}

void PartitionedTransfer::Send(int partition) {
  handled_[partition] = true;
  const int64_t items = buffer_.count / terms_.partitions;
  messages_[partition] = {.buffer = buffer_.Slice(partition * items, items),
                          .envelope = {terms_.context, 0, partition}};
  if (peer_ != MPI_PROC_NULL)
    comm_.worker.Send(comm_.remote->JobRank(peer_), &messages_[partition]);
}

bool PartitionedTransfer::Arrived(int partition) {
  CheckPartition(partition, false);
  comm_.worker.Poll();
  if (!active_) return true;
  if (introduction_ != nullptr) return false;
  ThrowIf(failure_);
  // Both sides cut the same data evenly, so the share is what counts, also when it has no bytes.
  const int64_t sent = terms_.partitions * terms_.bytes;
  const int64_t each = buffer_.bytes() / partitions_;
  const bool by_bytes = sent != 0 && each != 0;
  const int64_t theirs = by_bytes ? terms_.bytes : partitions_;
  const int64_t ours = by_bytes ? each : terms_.partitions;
  for (int64_t i = std::clamp<int64_t>(partition * ours / theirs, 0,
                                       std::max<int64_t>(terms_.partitions - 1, 0));
       i < terms_.partitions && i * theirs < (partition + 1) * ours; ++i) {
    if (!Landed(i)) return false;
    messages_[i].ThrowIfFailed();
  }
  return true;
}

}  // namespace ingot
