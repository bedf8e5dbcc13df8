// Blocking collectives on a little contiguous host memory need no schedule: their algorithm's steps
// are carried out as they come. The messages are the same, so each rank may choose by itself.
#pragma once

#include "core/collective/collectives.h"
#include "core/collective/on_node/on_node.h"

namespace ingot::collective {

inline constexpr int64_t kLargestImmediate = 8192;

// The calls below run it to its end.
class BlockingCall : public CollectiveCall {
 public:
  using CollectiveCall::CollectiveCall;

  bool MayRunImmediately() const {
    return comm_->algorithms != nullptr && comm_->algorithms->immediate && Loss() == Failure::kNone;
  }
  // For a collective that so many ranks of one node had better run through their area.
  bool MayRunImmediately(int smallest_meeting) const {
    return MayRunImmediately() && (comm_->size < smallest_meeting || !comm_->may_share);
  }

  template <class Plan>
  [[gnu::noinline]] static void RunSchedule(BlockingCall call, Plan plan) {
    Schedule::Run(call, plan);
  }
};

inline bool IsSmall(const Buffer& buffer, int64_t blocks = 1) {
  return buffer.contiguous() && buffer.bytes() != 0 && buffer.bytes() <= kLargestImmediate * blocks;
}

void BarrierImmediately(Communicator& comm, Signature signature);
void BroadcastImmediately(Communicator& comm, Signature signature, std::span<std::byte> data,
                          int root);
void AllreduceImmediately(Communicator& comm, Signature signature, std::span<std::byte> in,
                          std::byte* out, Kernel kernel, int64_t count);
void AlltoallImmediately(Communicator& comm, Signature signature, std::byte* out, std::byte* in,
                         size_t bytes_each);

inline std::span<std::byte> SpanOf(const Buffer& buffer) {
  return {buffer.data(), static_cast<size_t>(buffer.bytes())};
}

inline void PlanBarrier(BlockingCall& call) {
  if (call.MayRunImmediately(kSmallestMeeting))
    return BarrierImmediately(call.comm(), call.signature());
  BlockingCall::RunSchedule(call, [](Schedule& schedule) { PlanBarrier(schedule); });
}

inline void PlanBroadcast(BlockingCall& call, const Buffer& buffer, int root) {
  if (call.MayRunImmediately() && IsSmall(buffer))
    return BroadcastImmediately(call.comm(), call.signature(), SpanOf(buffer), root);
  BlockingCall::RunSchedule(call,
                            [=](Schedule& schedule) { PlanBroadcast(schedule, buffer, root); });
}

inline void PlanAllreduce(BlockingCall& call, const Buffer& in, const Buffer& out) {
  const Kernel kernel = call.reduction().kernel;
  if (call.MayRunImmediately(kSmallestMeeting) && IsSmall(in) && !out.on_device() &&
      kernel != nullptr && in.type == in.type->basic)
    return AllreduceImmediately(call.comm(), call.signature(), SpanOf(in), out.data(), kernel,
                                in.count);
  BlockingCall::RunSchedule(call, [=](Schedule& schedule) { PlanAllreduce(schedule, in, out); });
}

inline void PlanAlltoall(BlockingCall& call, const Buffer& out, const Buffer& in, bool in_place) {
  const int ranks = call.comm().size;
  if (call.MayRunImmediately(kSmallestForwardingTeam) && !in_place && IsSmall(in, ranks) &&
      out.contiguous() && out.bytes() == in.bytes() && !SuitsBruck(ranks, in)) {
    const size_t each = static_cast<uint64_t>(in.bytes()) / ranks;
    return AlltoallImmediately(call.comm(), call.signature(), out.data(), in.data(), each);
  }
  BlockingCall::RunSchedule(call,
                            [=](Schedule& schedule) { PlanAlltoall(schedule, out, in, in_place); });
}

}  // namespace ingot::collective
