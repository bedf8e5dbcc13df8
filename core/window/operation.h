// A one-sided operation, how it is applied to memory, and how it travels when it must.
#pragma once

#include <cstdint>

#include "core/base/error.h"
#include "core/comm/communicator.h"
#include "core/datatype/op.h"
#include "core/window/locks.h"

namespace ingot::rma {

enum class Opcode : uint8_t {
  kPut,
  kGet,
  kAccumulate,
  kFetch,  // Accumulates, and returns what was there.
  kSwap,
  kLockShared,
  kLockExclusive,
  kUnlockShared,
  kUnlockExclusive,
  kFlush,
  kRegister,
};

inline bool Sends(Opcode opcode, MPI_Op op) {
  return opcode != Opcode::kGet && opcode <= Opcode::kSwap && op != MPI_NO_OP;
}
inline bool Returns(Opcode opcode) {
  return opcode == Opcode::kGet || opcode == Opcode::kFetch || opcode == Opcode::kSwap;
}

struct Operation {
  Opcode opcode;
  MPI_Op op = MPI_REPLACE;
  const Datatype* basic = nullptr;  // What an accumulate computes with.
  Buffer origin{};                  // For a swap, the new value and then the expected one.
  Buffer result{};
  Buffer target{};          // Its address is an offset in the window, until it is applied.
  Kernel kernel = nullptr;  // Of `op` on `basic`, unless that replaces or does nothing.
};

inline void CheckRange(int64_t low, int64_t high, int64_t window_bytes, int rank) {
  Require(low >= 0 && high <= window_bytes, MPI_ERR_RMA_RANGE, "the operation reaches bytes ", low,
          " to ", high - 1, ", but the window has ", window_bytes, " on rank ", rank);
}

void CombineScattered(Operation operation);
void CompareAndSwap(Operation operation);

// `operation.target` is in this process's memory. It is inline, as each MPI call knows its opcode.
inline void Apply(const Operation& operation, Locks& locks) {
  const auto& [opcode, op, basic, origin, result, target, kernel] = operation;
  if (opcode == Opcode::kPut) return Copy(origin, target);
  if (opcode == Opcode::kGet) return Copy(target, result);
  const Accumulating atomically(locks);
  if (opcode == Opcode::kSwap) return CompareAndSwap(operation);
  if (opcode == Opcode::kFetch) Copy(target, result);
  if (op == MPI_REPLACE) return Copy(origin, target);
  if (op == MPI_NO_OP) return;
  if (origin.type != basic || !origin.contiguous() || !basic->gapless || !target.contiguous())
    return CombineScattered(operation);
  kernel(origin.data(), target.data(), target.data(), origin.count);
}

// Asks a target to do something. It is followed by the description of a target datatype that is
// not dense, and then by the origin's data; or, if they are too large, they come as messages of
// their own. A target takes each origin's active messages in turn.
struct ActiveMessage {
  Opcode opcode;
  bool apart;
  uint16_t op;  // These two are handles.
  uint16_t basic;
  uint16_t unused;
  int32_t tag;  // Of the messages that belong to it.
  uint32_t description_words;
  int64_t offset;
  int64_t bytes;
};

inline constexpr int64_t kLargestInline = 1920;
inline constexpr int64_t kLargestActiveMessage = sizeof(ActiveMessage) + kLargestInline;

// The contexts of a window's communicator.
inline ContextId ActiveMessagesOf(const Communicator& comm) {
  return context::In(context::Space::kActiveMessages, comm.context);
}
inline constexpr Traffic kSignals = kPointToPoint;
inline constexpr Traffic kPayloads = kSetUp;
inline constexpr Traffic kReplies = kBetweenGroups;
enum Signal : int { kPosted, kCompleted };

// The reply to a lock, an unlock or a flush: the first failure since the last one, if any.
struct Ack {
  int32_t code;
  char message[252];
};

}  // namespace ingot::rma
