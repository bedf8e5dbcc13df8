#include "core/collective/direct.h"

namespace ingot::collective {

[[gnu::flatten]] bool DirectAllreduce::SendLarger(Engine& engine, int peer, Envelope envelope,
                                                  Buffer buffer) {
  return engine.TrySendNow(peer, envelope, buffer);
}

void DirectAllreduce::Finish(Communicator& comm, int peer, int64_t got, Request send,
                             bool must_send, Request receive) {
  // It lets the engine fail these requests if any member is lost, and is never resumed.
  struct Membership final : Task {
    explicit Membership(const Group& group) : group(group) { unfinished = INT_MAX; }
    void Resume() override {}
    bool Concerns(int rank) const override { return group.Find(rank) != MPI_UNDEFINED; }
    const Group& group;
  } membership(*comm.group);
  send.owner = receive.owner = &membership;
  if (got < 0) comm.engine.Receive(&receive);
  if (must_send) comm.engine.Send(peer, &send);
  comm.engine.WaitUntil([&] { return send.done() && receive.done(); });
  send.ThrowIfFailed();
  receive.ThrowIfFailed();
  Require(got < 0 && std::cmp_equal(receive.total, receive.buffer.bytes()), MPI_ERR_TRUNCATE,
          kSizesDisagree);
}

}  // namespace ingot::collective
