#include "core/window/courier.h"

#include <climits>

#include "core/datatype/wire.h"

namespace ingot::rma {
namespace {

// Bounds the memory of an epoch with very many operations.
constexpr size_t kMostErrands = 1024;

uint16_t Narrow(const void* handle) {
  return static_cast<uint16_t>(reinterpret_cast<uintptr_t>(handle));
}

}  // namespace

Order Courier::OrderFor(const Operation& operation, int tag) const {
  Order order{.verb = operation.verb, .op = Narrow(operation.op), .tag = tag};
  if (operation.verb > Verb::kSwap) return order;
  const Buffer& target = operation.target;
  order.basic = operation.basic != nullptr ? Narrow(operation.basic->predefined) : 0;
  order.offset = static_cast<int64_t>(
      reinterpret_cast<uintptr_t>(target.dense() ? target.data() : target.address));
  order.bytes = Returns(operation.verb) ? target.bytes() : operation.origin.bytes();
  return order;
}

bool Courier::TrySendNow(const Operation& operation) {
  if (Returns(operation.verb) || operation.origin.on_device()) return false;
  const int64_t bytes = operation.origin.bytes();
  if (bytes > kLargestInline || !operation.target.dense()) return false;
  std::byte message[kLargestOrder];
  Store(message, OrderFor(operation, 0));
  Pack(operation.origin, 0, bytes, message + sizeof(Order));
  const bool sent = comm_.engine.TrySendNow(comm_.group->JobRank(rank_),
                                            {comm_.context | kOrders, comm_.rank, kOrderTag},
                                            Buffer::OfBytes(message, sizeof(Order) + bytes));
  unconfirmed_ |= sent;
  return sent;
}

Courier::Errand& Courier::Open(const Operation& operation) {
  Errand& errand = errands_.emplace_back();
  errand.courier = this;
  errand.place = std::prev(errands_.end());
  errand.number = ++opened_;
  errand.operation = operation;
  std::ranges::copy(std::array{operation.origin.type, operation.result.type, operation.target.type},
                    errand.types);
  return errand;
}

void Courier::Start(const Operation& operation, const std::shared_ptr<Outcome>& outcome) {
  if (errands_.size() >= kMostErrands)
    comm_.engine.WaitUntil([this] { return errands_.size() < kMostErrands / 2; });
  if (TrySendNow(operation)) return;
  const Buffer& local = operation.verb == Verb::kGet ? operation.result : operation.origin;
  const bool direct = operation.verb <= Verb::kGet && local.contiguous() &&
                      operation.target.dense() && local.bytes() > kLargestInline;
  if (direct && std::exchange(may_expose_, false) &&
      comm_.engine.ReachesWindows(comm_.group->JobRank(rank_)))
    Dispatch(Open({Verb::kExpose}));
  Errand& errand = Open(operation);
  errand.outcome = outcome;
  if (outcome != nullptr) outcome->done = false;
  if (!direct || !TryDirect(errand)) Dispatch(errand);
}

// Until the target has answered with its region, operations go by order.
bool Courier::TryDirect(Errand& errand) {
  if (!region_) return false;
  const Operation& operation = errand.operation;
  const Order order = OrderFor(operation, 0);
  errand.direct = true;
  errand.unfinished = 1;
  errand.reply = {
      .buffer = Buffer::OfBytes(
          (operation.verb == Verb::kPut ? operation.origin : operation.result).data(), order.bytes),
      .owner = &errand};
  last_direct_ = errand.number;
  comm_.engine.MoveDirectly(comm_.group->JobRank(rank_), &errand.reply, *region_, order.offset,
                            operation.verb == Verb::kPut);
  return true;
}

void Courier::Dispatch(Errand& errand) {
  Engine& engine = comm_.engine;
  const Operation& operation = errand.operation;
  const Verb verb = operation.verb;
  const int tag = static_cast<int>(errand.number & INT_MAX);
  Order order = OrderFor(operation, tag);
  if (verb <= Verb::kSwap && !operation.target.dense())
    errand.description = DescribeItems(operation.target.count, *operation.target.type);
  const Buffer description =
      Buffer::OfBytes(errand.description.data(), errand.description.size() * sizeof(int64_t));
  const Buffer payload = Sends(verb, operation.op) ? operation.origin : Buffer::OfBytes(nullptr, 0);
  order.description_words = errand.description.size();
  // Only a send can report that a device has failed.
  order.apart = description.bytes() + payload.bytes() > kLargestInline || payload.on_device();
  errand.order.resize(sizeof order + (order.apart ? 0 : description.bytes() + payload.bytes()));
  Store(errand.order.data(), order);
  if (!order.apart) {
    Pack(description, 0, description.bytes(), errand.order.data() + sizeof order);
    Pack(payload, 0, payload.bytes(), errand.order.data() + sizeof order + description.bytes());
  }

  errand.unfinished = 1;  // Keeps the engine from resuming it while it is still posting.
  if (Returns(verb) || verb > Verb::kSwap) {
    errand.reply = {.buffer = Returns(verb)
                                  ? operation.result
                                  : Buffer::OfBytes(&errand.receipt, sizeof errand.receipt),
                    .envelope = {comm_.context | kReplies, rank_, tag},
                    .owner = &errand,
                    .from = comm_.group->JobRank(rank_)};
    ++errand.unfinished;
    engine.Receive(&errand.reply);
  } else {
    unconfirmed_ = true;
  }
  const auto send = [&](Request& message, Traffic traffic, const Buffer& buffer) {
    message = {
        .buffer = buffer,
        .envelope = {comm_.context | traffic, comm_.rank, traffic == kOrders ? kOrderTag : tag},
        .owner = &errand};
    if (buffer.bytes() == 0 ||
        engine.TrySendNow(comm_.group->JobRank(rank_), message.envelope, buffer))
      return;
    ++errand.unfinished;
    engine.Send(comm_.group->JobRank(rank_), &message);
  };
  send(errand.messages[0], kOrders, Buffer::OfBytes(errand.order.data(), std::ssize(errand.order)));
  if (order.apart) {
    send(errand.messages[1], kPayloads, description);
    send(errand.messages[2], kPayloads, payload);
  }
  if (--errand.unfinished == 0) Advance(errand);
}

void Courier::Advance(Errand& errand) {
  const Request& reply = errand.reply;
  const Verb verb = errand.operation.verb;
  const bool was_direct = std::exchange(errand.direct, false);
  if (was_direct && reply.cancelled) return Dispatch(errand);  // The transport declined.

  Failure failure = reply.failed() ? reply.failure : errand.messages[2].failure;
  if (failure == Failure::kNone) failure = errand.messages[0].failure;
  if (verb == Verb::kExpose) {
    if (reply.total == sizeof(Region)) region_ = errand.region;
  } else if (verb > Verb::kSwap && reply.total == sizeof(Receipt)) {
    errand.receipt.message[sizeof errand.receipt.message - 1] = '\0';
    failure = Remember({errand.receipt.code, errand.receipt.message});
  } else if (Returns(verb) && !was_direct && reply.total == 0 && failure == Failure::kNone) {
    failure = Remember(
        {MPI_ERR_RMA_RANGE,
         absl::StrCat("rank ", rank_, " cannot read that part of its window; is it attached?")});
  }
  if (errand.outcome != nullptr) *errand.outcome = {true, failure};
  if (failure_ == Failure::kNone && errand.outcome == nullptr) failure_ = failure;
  errands_.erase(errand.place);
}

void Courier::AwaitUpTo(uint64_t number) {
  comm_.engine.WaitUntil([&] { return errands_.empty() || errands_.front().number > number; });
}

void Courier::Await() { AwaitUpTo(opened_); }

void Courier::Ask(Verb verb) {
  // Orders arrive in order. Only what the transport moves could be overtaken, or yet become one.
  AwaitUpTo(last_direct_);
  if (!std::exchange(unconfirmed_, false) && verb == Verb::kFlush) return;
  Dispatch(Open({verb}));
}

}  // namespace ingot::rma
