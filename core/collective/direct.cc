#include "core/collective/direct.h"

namespace ingot::collective {

[[gnu::flatten]] bool Direct::SendLarger(Engine& engine, int to, Envelope envelope,
                                         const std::byte* out, size_t bytes) {
  return engine.TrySendNow(to, envelope, Buffer::OfBytes(out, static_cast<int64_t>(bytes)));
}

Failure Direct::TradeSlowly(Direct direct, int to, const std::byte* out, int from, std::byte* in,
                            size_t bytes) {
  // It lets the engine fail these requests if any member is lost, and is never resumed.
  struct Membership final : Task {
    explicit Membership(const Group& group) : group(group) { unfinished = INT_MAX; }
    void Resume() override {}
    bool Concerns(int rank) const override { return group.Find(rank) != MPI_UNDEFINED; }
    const Group& group;
  } membership(*direct.comm_.group);
  Engine& engine = direct.comm_.engine;
  const auto length = static_cast<int64_t>(bytes);
  Request send{Buffer::OfBytes(out, length), direct.From(engine.job().rank), &membership};
  Request receive{Buffer::OfBytes(in, length), direct.From(from), &membership, from};
  if (from != kNone) engine.Receive(&receive);
  if (to != kNone) engine.Send(to, &send, direct.failure_);
  engine.WaitUntil([&] { return send.done() && receive.done(); });
  const Failure failure = receive.failed() ? receive.failure : send.failure;
  if (!Accelerator::kLinked || engine.has_losses()) ThrowIf(failure);
  if (failure != Failure::kNone) return failure;
  Require(from == kNone || receive.total == bytes, MPI_ERR_TRUNCATE, kSizesDisagree);
  return direct.failure_;
}

}  // namespace ingot::collective
