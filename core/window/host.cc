#include "core/window/host.h"

#include <algorithm>

#include "core/datatype/op.h"
#include "core/datatype/wire.h"

namespace ingot::rma {
namespace {

MPI_Op OpOf(const Order& order) { return reinterpret_cast<MPI_Op>(uintptr_t{order.op}); }

int64_t DescriptionBytes(const Order& order) {
  return int64_t{order.description_words} * sizeof(int64_t);
}

int64_t PayloadBytes(const Order& order) {
  return !Sends(order.verb, OpOf(order)) ? 0
         : order.verb == Verb::kSwap     ? 2 * order.bytes
                                         : order.bytes;
}

bool IsWellFormed(Bytes message) {
  if (message.size() < sizeof(Order)) return false;
  const auto order = Load<Order>(message.data());
  return order.verb <= Verb::kExpose && order.bytes >= 0 && order.bytes < int64_t{1} << 60 &&
         (order.verb != Verb::kSwap || order.bytes <= 16) &&
         std::cmp_equal(message.size() - sizeof order,
                        order.apart ? 0 : DescriptionBytes(order) + PayloadBytes(order));
}

}  // namespace

Host::Host(Communicator& comm, Locks& locks, std::byte* base, int64_t bytes, bool dynamic)
    : comm_(comm), locks_(locks), base_(base), bytes_(bytes), dynamic_(dynamic) {
  if (comm.size == 1) return;
  ++activities_;
  comm.engine.Spawn(Listen());
}

void Host::Close() {
  closing_ = true;
  comm_.engine.Cancel(&listening_);
  comm_.engine.WaitUntil([this] { return activities_ == 0; });
  for (const auto& [rank, guest] : guests_) comm_.engine.Conceal(guest.exposure);
}

Buffer Host::Locate(const Buffer& target) const {
  const auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(target.address));
  const auto [low, high] = SpanOf(target.count, *target.type, offset);
  if (dynamic_) {
    // A type made of addresses may reach several regions, and skip what lies between them.
    auto check = [&](int64_t place, int64_t bytes, int64_t count, int64_t stride) {
      for (; count > 0; --count, place += stride) {
        int64_t covered = place;
        for (auto region = attached.upper_bound(place); covered < place + bytes;
             region = attached.upper_bound(covered)) {
          const int64_t end =
              region == attached.begin()
                  ? 0
                  : static_cast<int64_t>(std::prev(region)->first) + std::prev(region)->second;
          Require(end > covered, MPI_ERR_RMA_RANGE, "address 0x", absl::Hex(covered),
                  " is not attached to the window on rank ", comm_.rank);
          covered = end;
        }
      }
    };
    WalkRepeated(target.type->layout, target.type->extent, offset, 0, target.bytes(), check);
  } else {
    CheckRange(low, high, bytes_, comm_.rank);
  }
  return Buffer::Of(Buffer::OfBytes(base_, 0).At(offset), target.count, *target.type);
}

Operation Host::Interpret(const Order& order, std::span<const int64_t> description,
                          Ref<Datatype>& type) const {
  Operation operation{order.verb, OpOf(order)};
  if (order.verb == Verb::kAccumulate || order.verb == Verb::kFetch) {
    const size_t index = order.basic - kFirstTypeHandle;
    operation.basic = index < std::size(predefined_types) ? predefined_types[index] : nullptr;
    Require(
        operation.op == MPI_REPLACE || operation.op == MPI_NO_OP ||
            (operation.basic != nullptr && FindKernel(operation.op, *operation.basic) != nullptr),
        MPI_ERR_OP, "an accumulate is malformed");
  }
  auto* offset = reinterpret_cast<std::byte*>(order.offset);
  if (!description.empty()) type = RebuildItems(description);
  operation.target =
      Locate(type ? Buffer{offset, 1, type.get()} : Buffer::OfBytes(offset, order.bytes));
  Require(operation.target.bytes() >= order.bytes, MPI_ERR_TYPE, "an operation's sizes disagree");
  return operation;
}

void Host::Reply(int rank, const Order& order, const Buffer& buffer, Request& reply) const {
  reply = {.buffer = buffer, .envelope = From(comm_.rank, kReplies, order.tag)};
  const int peer = comm_.group->JobRank(rank);
  if (!comm_.engine.TrySendNow(peer, reply.envelope, buffer)) comm_.engine.Send(peer, &reply);
}

// A small put or accumulate needs no waiting, and so no queue.
bool Host::TryAtOnce(Guest& guest, Bytes message) {
  const auto order = Load<Order>(message.data());
  if (guest.served || order.apart || order.description_words != 0 ||
      (order.verb != Verb::kPut && order.verb != Verb::kAccumulate))
    return false;
  Failure failure = Failure::kNone;
  Attempt(failure, [&] {
    Ref<Datatype> unused;
    Operation operation = Interpret(order, {}, unused);
    operation.origin = Buffer::OfBytes(&message[sizeof order], PayloadBytes(order));
    Apply(operation, locks_);
  });
  if (guest.failure == Failure::kNone) guest.failure = failure;
  return true;
}

Activity Host::Listen() {
  std::vector<std::byte> room(kLargestOrder);
  while (!closing_) {
    listening_ = {.buffer = Buffer::OfBytes(room.data(), kLargestOrder),
                  .envelope = From(MPI_ANY_SOURCE, kOrders, kOrderTag),
                  .from = Request::kNobody};
    comm_.engine.Receive(&listening_);
    co_await Completion{listening_};
    if (listening_.cancelled) break;
    if (listening_.failed()) continue;
    const int rank = listening_.envelope.source;
    const Bytes message(room.data(), listening_.received());
    if (!IsWellFormed(message) || rank < 0 || rank >= comm_.size)
      comm_.engine.Abort(1, "a rank sent a malformed one-sided operation");
    Guest& guest = guests_[rank];
    if (TryAtOnce(guest, message)) continue;
    guest.orders.emplace_back(message.begin(), message.end());
    if (std::exchange(guest.served, true)) continue;
    ++activities_;
    comm_.engine.Spawn(Serve(rank));
  }
  --activities_;
}

// Each origin has its own turn, so one that waits for a lock or is slow to send holds up no other.
Activity Host::Serve(int rank) {
  Engine& engine = comm_.engine;
  Guest& guest = guests_[rank];
  Request message{};
  for (; !guest.orders.empty(); guest.orders.pop_front()) {
    const std::vector<std::byte>& text = guest.orders.front();
    const auto order = Load<Order>(text.data());
    const Verb verb = order.verb;

    if (verb == Verb::kExpose) {
      const Buffer whole = Buffer::Of(base_, bytes_, Predefined(MPI_BYTE));
      if (guest.exposure.handle == nullptr && whole.contiguous())
        guest.exposure = engine.ExposeWindow(comm_.group->JobRank(rank), base_, bytes_);
      Reply(rank, order,
            Buffer::OfBytes(&guest.exposure.region,
                            guest.exposure.handle != nullptr ? sizeof(Region) : 0),
            message);
      co_await Completion{message};
      continue;
    }

    if (verb > Verb::kSwap) {
      if (verb == Verb::kLockShared || verb == Verb::kLockExclusive) {
        for (Claim claim(locks_, verb == Verb::kLockExclusive); !claim.Try();)
          co_await engine.NextPoll();
      }
      if (verb == Verb::kUnlockShared || verb == Verb::kUnlockExclusive)
        locks_.Release(verb == Verb::kUnlockExclusive);
      Receipt receipt{};
      const Failure failure = std::exchange(guest.failure, Failure::kNone);
      if (failure != Failure::kNone) {
        receipt.code = Recall(failure).code;
        Recall(failure).message.copy(receipt.message, sizeof receipt.message - 1);
      }
      Reply(rank, order, Buffer::OfBytes(&receipt, failure != Failure::kNone ? sizeof receipt : 0),
            message);
      co_await Completion{message};
      continue;
    }

    const auto receive = [&](const Buffer& buffer) {
      message = {.buffer = buffer,
                 .envelope = From(rank, kPayloads, order.tag),
                 .from = comm_.group->JobRank(rank)};
      engine.Receive(&message);
    };
    std::vector<int64_t> description(order.description_words);
    const Buffer described = Buffer::OfBytes(description.data(), DescriptionBytes(order));
    if (!order.apart) Copy(Buffer::OfBytes(text.data() + sizeof order, described.count), described);
    if (order.apart && !description.empty()) receive(described);
    co_await Completion{message};

    // After a failure the messages still flow, but empty.
    Failure failure = std::exchange(message.failure, Failure::kNone);
    Ref<Datatype> type;
    Operation operation{verb};
    std::optional<Scratch> payload;
    std::optional<Scratch> result;
    const Buffer nothing = Buffer::OfBytes(nullptr, 0);
    const bool straight_in = verb == Verb::kPut && order.apart;
    Attempt(failure, [&] {
      operation = Interpret(order, description, type);
      operation.origin =
          straight_in ? operation.target
          : order.apart
              ? payload.emplace(PayloadBytes(order), *nothing.type, operation.target).buffer()
              : Buffer::OfBytes(text.data() + sizeof order + described.count, PayloadBytes(order));
      operation.result =
          verb == Verb::kGet
              ? operation.target
              : result.emplace(Returns(verb) ? order.bytes : 0, *nothing.type).buffer();
    });
    if (order.apart && PayloadBytes(order) != 0) {
      receive(failure == Failure::kNone ? operation.origin : nothing);
      co_await Completion{message};
      if (message.failed()) failure = message.failure;
    }
    if (!straight_in && verb != Verb::kGet) Attempt(failure, [&] { Apply(operation, locks_); });
    if (Returns(verb)) {
      Reply(rank, order, failure == Failure::kNone ? operation.result : nothing, message);
      co_await Completion{message};
    } else if (guest.failure == Failure::kNone) {
      guest.failure = failure;
    }
  }
  guest.served = false;
  --activities_;
}

}  // namespace ingot::rma
