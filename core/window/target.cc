#include "core/window/target.h"

#include <algorithm>

#include "core/datatype/op.h"
#include "core/datatype/wire.h"
#include "core/window/lock_wait.h"

namespace ingot::rma {
namespace {

MPI_Op OpOf(const ActiveMessage& header) { return reinterpret_cast<MPI_Op>(uintptr_t{header.op}); }

int64_t DescriptionBytes(const ActiveMessage& header) {
  return int64_t{header.description_words} * sizeof(int64_t);
}

int64_t PayloadBytes(const ActiveMessage& header) {
  return !Sends(header.opcode, OpOf(header)) ? 0
         : header.opcode == Opcode::kSwap    ? 2 * header.bytes
                                             : header.bytes;
}

bool IsWellFormed(Bytes message) {
  if (message.size() < sizeof(ActiveMessage)) return false;
  const auto header = Load<ActiveMessage>(message.data());
  return header.opcode <= Opcode::kRegister && header.bytes >= 0 &&
         header.bytes < int64_t{1} << 60 &&
         (header.opcode != Opcode::kSwap || header.bytes <= 16) &&
         std::cmp_equal(message.size() - sizeof header,
                        header.apart ? 0 : DescriptionBytes(header) + PayloadBytes(header));
}

}  // namespace

Target::Target(Communicator& comm, Locks& locks, std::byte* base, int64_t bytes, bool dynamic)
    : comm_(comm), locks_(locks), base_(base), bytes_(bytes), dynamic_(dynamic) {}

void Target::Open() {
  ++activities_;
  comm_.worker.Spawn(Listen());
}

void Target::Close() {
  closing_ = true;
  comm_.worker.Cancel(&listening_);
  comm_.worker.WaitUntil([this] { return activities_ == 0; });
  for (const auto& [rank, origin] : origins_) comm_.worker.Deregister(origin.memory);
}

Buffer Target::Locate(const Buffer& target) const {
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

Operation Target::Interpret(const ActiveMessage& header, std::span<const int64_t> description,
                            Ref<Datatype>& type) const {
  Operation operation{header.opcode, OpOf(header)};
  if (header.opcode == Opcode::kAccumulate || header.opcode == Opcode::kFetch) {
    const size_t index = header.basic - kFirstTypeHandle;
    operation.basic = index < std::size(predefined_types) ? predefined_types[index] : nullptr;
    if (operation.basic != nullptr) operation.kernel = FindKernel(operation.op, *operation.basic);
    Require(operation.op == MPI_REPLACE || operation.op == MPI_NO_OP || operation.kernel != nullptr,
            MPI_ERR_OP, "an accumulate is malformed");
  }
  auto* offset = reinterpret_cast<std::byte*>(header.offset);
  if (!description.empty()) type = RebuildItems(description);
  operation.target =
      Locate(type ? Buffer{offset, 1, type.get()} : Buffer::OfBytes(offset, header.bytes));
  Require(operation.target.bytes() >= header.bytes, MPI_ERR_TYPE, "an operation's sizes disagree");
  return operation;
}

void Target::Reply(int rank, const ActiveMessage& header, const Buffer& buffer,
                   Request& reply) const {
  reply = {.buffer = buffer, .envelope = From(comm_.rank, kReplies, header.tag)};
  const int peer = comm_.group->JobRank(rank);
  if (!comm_.worker.TrySend(peer, reply.envelope, buffer)) comm_.worker.Send(peer, &reply);
}

// A small operation needs no waiting, and so no queue. Nor does a flush that succeeds.
bool Target::TryAtOnce(int rank, OriginState& origin, Bytes message) {
  const auto header = Load<ActiveMessage>(message.data());
  if (origin.served || header.apart || header.description_words != 0) return false;
  if (header.opcode == Opcode::kFlush && origin.failure == Failure::kNone)
    return comm_.worker.TrySend(comm_.group->JobRank(rank), From(comm_.rank, kReplies, header.tag),
                                Buffer::OfBytes(nullptr, 0));
  if (header.opcode > Opcode::kSwap || header.bytes > kLargestInline) return false;
  std::byte result[kLargestInline];
  Failure failure = Failure::kNone;
  Attempt(failure, [&] {
    Ref<Datatype> unused;
    Operation operation = Interpret(header, {}, unused);
    operation.origin = Buffer::OfBytes(&message[sizeof header], PayloadBytes(header));
    operation.result = Buffer::OfBytes(result, header.bytes);
    Apply(operation, locks_);
  });
  if (Returns(header.opcode)) {
    comm_.worker.SendDetached(comm_.group->JobRank(rank), From(comm_.rank, kReplies, header.tag),
                              Bytes(result, failure == Failure::kNone ? header.bytes : 0));
  } else if (origin.failure == Failure::kNone) {
    origin.failure = failure;
  }
  return true;
}

Activity Target::Listen() {
  std::vector<std::byte> room(kLargestActiveMessage);
  while (!closing_) {
    listening_ = {.buffer = Buffer::OfBytes(room.data(), kLargestActiveMessage),
                  .envelope = {ActiveMessagesOf(comm_), MPI_ANY_SOURCE, 0}};
    comm_.worker.Listen(&listening_);
    co_await Completion{listening_};
    if (listening_.cancelled) break;
    if (listening_.failed()) continue;
    const int rank = listening_.envelope.source;
    const Bytes message(room.data(), listening_.received());
    if (!IsWellFormed(message) || rank < 0 || rank >= comm_.size)
      comm_.worker.Abort(1, "a rank sent a malformed one-sided operation");
    OriginState& origin = origins_[rank];
    if (TryAtOnce(rank, origin, message)) continue;
    origin.queue.emplace_back(message.begin(), message.end());
    if (std::exchange(origin.served, true)) continue;
    ++activities_;
    comm_.worker.Spawn(Serve(rank));
  }
  --activities_;
}

// Each origin has its own turn, so one that waits for a lock or is slow to send holds up no other.
Activity Target::Serve(int rank) {
  Worker& worker = comm_.worker;
  OriginState& origin = origins_[rank];
  Request message{};
  for (; !origin.queue.empty(); origin.queue.pop_front()) {
    const std::vector<std::byte>& text = origin.queue.front();
    const auto header = Load<ActiveMessage>(text.data());
    const Opcode opcode = header.opcode;

    if (opcode == Opcode::kRegister) {
      const Buffer whole = Buffer::Of(base_, bytes_, Predefined(MPI_BYTE));
      if (origin.memory.handle == nullptr && whole.contiguous())
        origin.memory = worker.RegisterWindow(comm_.group->JobRank(rank), base_, bytes_);
      Reply(rank, header,
            Buffer::OfBytes(&origin.memory.region,
                            origin.memory.handle != nullptr ? sizeof(Region) : 0),
            message);
      co_await Completion{message};
      continue;
    }

    if (opcode > Opcode::kSwap) {
      if (opcode == Opcode::kLockShared || opcode == Opcode::kLockExclusive) {
        LockWait wait(comm_, locks_, opcode == Opcode::kLockExclusive);
        while (!wait.IsOver()) co_await wait.NextChance();
        if (wait.failure != Failure::kNone) origin.failure = wait.failure;
      }
      if (opcode == Opcode::kUnlockShared || opcode == Opcode::kUnlockExclusive)
        locks_.Release(opcode == Opcode::kUnlockExclusive);
      Ack ack{};
      const Failure failure = std::exchange(origin.failure, Failure::kNone);
      if (failure != Failure::kNone) {
        ack.code = Recall(failure).code;
        Recall(failure).message.copy(ack.message, sizeof ack.message - 1);
      }
      Reply(rank, header, Buffer::OfBytes(&ack, failure != Failure::kNone ? sizeof ack : 0),
            message);
      co_await Completion{message};
      continue;
    }

    const auto receive = [&](const Buffer& buffer) {
      message = {.buffer = buffer,
                 .envelope = From(rank, kPayloads, header.tag),
                 .from = comm_.group->JobRank(rank)};
      worker.Receive(&message);
    };
    std::vector<int64_t> description(header.description_words);
    const Buffer described = Buffer::OfBytes(description.data(), DescriptionBytes(header));
    if (!header.apart)
      Copy(Buffer::OfBytes(text.data() + sizeof header, described.count), described);
    if (header.apart && !description.empty()) receive(described);
    co_await Completion{message};

    // After a failure the messages still flow, but empty.
    Failure failure = std::exchange(message.failure, Failure::kNone);
    Ref<Datatype> type;
    Operation operation{opcode};
    std::optional<Scratch> payload;
    std::optional<Scratch> result;
    const Buffer nothing = Buffer::OfBytes(nullptr, 0);
    const bool straight_in = opcode == Opcode::kPut && header.apart;
    Attempt(failure, [&] {
      operation = Interpret(header, description, type);
      operation.origin =
          straight_in ? operation.target
          : header.apart
              ? payload.emplace(PayloadBytes(header), *nothing.type, operation.target).buffer()
              : Buffer::OfBytes(text.data() + sizeof header + described.count,
                                PayloadBytes(header));
      operation.result =
          opcode == Opcode::kGet
              ? operation.target
              : result.emplace(Returns(opcode) ? header.bytes : 0, *nothing.type).buffer();
    });
    if (header.apart && PayloadBytes(header) != 0) {
      receive(failure == Failure::kNone ? operation.origin : nothing);
      co_await Completion{message};
      if (message.failed()) failure = message.failure;
    }
    if (!straight_in && opcode != Opcode::kGet) Attempt(failure, [&] { Apply(operation, locks_); });
    if (Returns(opcode)) {
      Reply(rank, header, failure == Failure::kNone ? operation.result : nothing, message);
      co_await Completion{message};
    } else if (origin.failure == Failure::kNone) {
      origin.failure = failure;
    }
  }
  origin.served = false;
  --activities_;
}

}  // namespace ingot::rma
