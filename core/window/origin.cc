#include "core/window/origin.h"

#include <climits>

#include "core/datatype/wire.h"

namespace ingot::rma {
namespace {

// Bounds the memory of an epoch with very many operations.
constexpr size_t kMostPending = 1024;

uint16_t Narrow(const void* handle) {
  return static_cast<uint16_t>(reinterpret_cast<uintptr_t>(handle));
}

}  // namespace

ActiveMessage Origin::HeaderFor(const Operation& operation, int tag) const {
  ActiveMessage header{.opcode = operation.opcode, .op = Narrow(operation.op), .tag = tag};
  if (operation.opcode > Opcode::kSwap) return header;
  const Buffer& target = operation.target;
  header.basic = operation.basic != nullptr ? Narrow(operation.basic->predefined) : 0;
  header.offset = static_cast<int64_t>(
      reinterpret_cast<uintptr_t>(target.dense() ? target.data() : target.address));
  header.bytes = Returns(operation.opcode) ? target.bytes() : operation.origin.bytes();
  return header;
}

bool Origin::TrySendNow(const Operation& operation) {
  if (Returns(operation.opcode) || operation.origin.on_device()) return false;
  const int64_t bytes = operation.origin.bytes();
  if (bytes > kLargestInline || !operation.target.dense()) return false;
  std::byte message[kLargestActiveMessage];
  Store(message, HeaderFor(operation, 0));
  Pack(operation.origin, 0, bytes, message + sizeof(ActiveMessage));
  const bool sent =
      comm_.worker.TrySend(comm_.group->JobRank(rank_), {ActiveMessagesOf(comm_), comm_.rank, 0},
                           Buffer::OfBytes(message, sizeof(ActiveMessage) + bytes));
  unconfirmed_ |= sent;
  return sent;
}

Origin::PendingOp& Origin::Open(const Operation& operation) {
  PendingOp& pending = pending_.emplace_back();
  pending.origin = this;
  pending.reply.total = 0;
  pending.place = std::prev(pending_.end());
  pending.number = ++opened_;
  pending.operation = operation;
  std::ranges::copy(std::array{operation.origin.type, operation.result.type, operation.target.type},
                    pending.types);
  return pending;
}

void Origin::Start(Operation operation, const std::shared_ptr<LocalCompletion>& outcome,
                   bool passive) {
  if (pending_.size() >= kMostPending)
    comm_.worker.WaitUntil([this] { return pending_.size() < kMostPending / 2; });
  const Buffer& local = operation.opcode == Opcode::kGet ? operation.result : operation.origin;
  const bool plain =
      operation.opcode <= Opcode::kGet && local.contiguous() && operation.target.dense();
  const bool large = local.bytes() > kLargestInline;
  if (plain && large && base_ != 0) {
    const ActiveMessage header = HeaderFor(operation, 0);
    if (comm_.worker.TryCopy(comm_.group->JobRank(rank_), local.data(), base_ + header.offset,
                             header.bytes, operation.opcode == Opcode::kPut))
      return;
  }
  if (plain && (large || passive) && may_register_) AskForRegion();
  // A passive target may be computing, and would then take far longer than its adapter to answer.
  const bool direct = plain && (large || passive) && region_.has_value();
  if (!direct && TrySendNow(operation)) return;
  PendingOp& pending = Open(operation);
  if (direct && !large && operation.opcode == Opcode::kPut) {
    pending.copy.assign(local.data(), local.data() + local.bytes());
    pending.operation.origin = Buffer::OfBytes(pending.copy.data(), local.bytes());
  } else {
    last_with_buffers_ = pending.number;
    pending.outcome = outcome;
    if (outcome != nullptr) outcome->done = false;
  }
  direct ? MoveDirectly(pending) : Dispatch(pending);
}

// Until the target has answered, operations go as active messages.
void Origin::AskForRegion() {
  may_register_ = false;
  if (comm_.worker.ReachesWindows(comm_.group->JobRank(rank_))) Dispatch(Open({Opcode::kRegister}));
}

void Origin::MoveDirectly(PendingOp& pending) {
  const Operation& operation = pending.operation;
  const ActiveMessage header = HeaderFor(operation, 0);
  pending.direct = true;
  pending.unfinished = 1;
  pending.reply = {
      .buffer = Buffer::OfBytes(
          (operation.opcode == Opcode::kPut ? operation.origin : operation.result).data(),
          header.bytes),
      .owner = &pending};
  last_direct_ = pending.number;
  comm_.worker.MoveDirectly(comm_.group->JobRank(rank_), &pending.reply, *region_, header.offset,
                            operation.opcode == Opcode::kPut);
}

void Origin::Dispatch(PendingOp& pending) {
  Worker& worker = comm_.worker;
  const Operation& operation = pending.operation;
  const Opcode opcode = operation.opcode;
  const int tag = static_cast<int>(pending.number & INT_MAX);
  ActiveMessage header = HeaderFor(operation, tag);
  if (opcode <= Opcode::kSwap && !operation.target.dense())
    pending.description = DescribeItems(operation.target.count, *operation.target.type);
  const Buffer description =
      Buffer::OfBytes(pending.description.data(), pending.description.size() * sizeof(int64_t));
  const Buffer payload =
      Sends(opcode, operation.op) ? operation.origin : Buffer::OfBytes(nullptr, 0);
  header.description_words = pending.description.size();
  // Only a send can report that a device has failed.
  header.apart = description.bytes() + payload.bytes() > kLargestInline || payload.on_device();
  pending.header.resize(sizeof header + (header.apart ? 0 : description.bytes() + payload.bytes()));
  Store(pending.header.data(), header);
  if (!header.apart) {
    Pack(description, 0, description.bytes(), pending.header.data() + sizeof header);
    Pack(payload, 0, payload.bytes(), pending.header.data() + sizeof header + description.bytes());
  }

  pending.unfinished = 1;  // Keeps the worker from resuming it while it is still posting.
  if (Returns(opcode) || opcode > Opcode::kSwap) {
    pending.reply = {.buffer = Returns(opcode) ? operation.result
                                               : Buffer::OfBytes(&pending.ack, sizeof pending.ack),
                     .envelope = {comm_.context | kReplies, rank_, tag},
                     .owner = &pending,
                     .from = comm_.group->JobRank(rank_)};
    ++pending.unfinished;
    worker.Receive(&pending.reply);
  } else {
    unconfirmed_ = true;
  }
  const auto send = [&](Request& message, ContextId context, const Buffer& buffer) {
    message = {.buffer = buffer,
               .envelope = {context, comm_.rank, &message == pending.messages ? 0 : tag},
               .owner = &pending};
    if (buffer.bytes() == 0 ||
        worker.TrySend(comm_.group->JobRank(rank_), message.envelope, buffer))
      return;
    ++pending.unfinished;
    worker.Send(comm_.group->JobRank(rank_), &message);
  };
  send(pending.messages[0], ActiveMessagesOf(comm_),
       Buffer::OfBytes(pending.header.data(), std::ssize(pending.header)));
  if (header.apart) {
    send(pending.messages[1], comm_.context | kPayloads, description);
    send(pending.messages[2], comm_.context | kPayloads, payload);
  }
  if (--pending.unfinished == 0) Advance(pending);
}

void Origin::Advance(PendingOp& pending) {
  const Request& reply = pending.reply;
  const Opcode opcode = pending.operation.opcode;
  const bool was_direct = std::exchange(pending.direct, false);
  if (was_direct && reply.cancelled) return Dispatch(pending);  // The transport declined.

  Failure failure = reply.failed() ? reply.failure : pending.messages[2].failure;
  if (failure == Failure::kNone) failure = pending.messages[0].failure;
  if (opcode == Opcode::kRegister) {
    if (reply.total == sizeof(Region)) region_ = pending.region;
  } else if (opcode > Opcode::kSwap && reply.total == sizeof(Ack)) {
    pending.ack.message[sizeof pending.ack.message - 1] = '\0';
    failure = Remember({pending.ack.code, pending.ack.message});
  } else if (Returns(opcode) && !was_direct && reply.total == 0 && failure == Failure::kNone) {
    failure = Remember(
        {MPI_ERR_RMA_RANGE,
         absl::StrCat("rank ", rank_, " cannot read that part of its window; is it attached?")});
  }
  if (pending.outcome != nullptr) *pending.outcome = {true, failure};
  if (failure_ == Failure::kNone && pending.outcome == nullptr) failure_ = failure;
  pending_.erase(pending.place);
}

void Origin::AwaitUpTo(uint64_t number) {
  comm_.worker.WaitUntil([&] { return pending_.empty() || pending_.front().number > number; });
}

void Origin::Await() { AwaitUpTo(opened_); }

void Origin::Ask(Opcode opcode) {
  // Active messages arrive in order. Only what the transport moves could be overtaken, or yet
  // become one.
  AwaitUpTo(last_direct_);
  if (!std::exchange(unconfirmed_, false) && opcode == Opcode::kFlush) return;
  Dispatch(Open({opcode}));
}

}  // namespace ingot::rma
