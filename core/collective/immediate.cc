#include "core/collective/immediate.h"

#include <deque>

#include "core/pt2pt/eager.h"

namespace ingot::collective {
namespace {

using QueuedSends = std::deque<Request>;

// The out-of-line parts take values, so that the inline ones can keep their state in registers.

[[gnu::noinline]] QueuedSends* SendSlowly(Communicator& comm, int peer, Envelope envelope,
                                          std::span<std::byte> data, Failure failure,
                                          QueuedSends* queued) {
  const Buffer buffer = Buffer::OfBytes(data.data(), std::ssize(data));
  if (failure == Failure::kNone && comm.worker.TrySend(peer, envelope, buffer)) return queued;
  if (queued == nullptr) queued = new QueuedSends;
  comm.worker.Send(peer, &queued->emplace_back(Request{buffer, envelope}), failure);
  return queued;
}

[[gnu::noinline]] Failure AwaitSends(Worker& worker, QueuedSends* queued, Failure failure) {
  const std::unique_ptr<QueuedSends> owned(queued);
  for (const Request& send : *queued) {
    worker.Wait(send);
    if (failure == Failure::kNone) failure = send.failure;
  }
  return failure;
}

// `taken` is the size of the message if that has been received already, or else -1.
[[gnu::noinline]] Failure ReceiveSlowly(Communicator& comm, int peer, Envelope envelope,
                                        std::span<std::byte> data, int64_t taken, Failure failure) {
  Request receive{Buffer::OfBytes(data.data(), std::ssize(data)), envelope, nullptr, peer};
  receive.total = taken;
  if (taken < 0 && (failure == Failure::kNone ||
                    comm.worker.LossForCollectives(comm.context) == Failure::kNone)) {
    comm.worker.Receive(&receive);
    comm.worker.Wait(receive);
  }
  if (failure == Failure::kNone) failure = receive.failure;
  return failure != Failure::kNone || receive.total == data.size()
             ? failure
             : CollectiveCall::SizesDisagree();
}

// The Steps of algorithms/team.h. As in a schedule, a failure is passed on in place of data.
class ImmediateSteps {
 public:
  using Data = std::span<std::byte>;

  ImmediateSteps(Communicator& comm, Signature signature)
      : comm_(comm), signature_(signature), tag_(CollectiveCall::NextTag(comm)) {}

  Communicator& comm() const { return comm_; }

  void Send(int to, Data data, Traffic = kCollective) {
    const int peer = comm_.group->JobRank(to);
    const Envelope envelope = From(comm_.rank);
    if (failure_ != Failure::kNone ||
        !comm_.worker.TrySendLine(peer, envelope, data.data(), data.size()))
      queued_ = SendSlowly(comm_, peer, envelope, data, failure_, queued_);
  }
  void Receive(int from, Data data, Traffic = kCollective) {
    Note();
    const int peer = comm_.group->JobRank(from);
    Envelope envelope = From(from);
    const int64_t taken = comm_.worker.TryReceive(peer, envelope, data.data(), data.size() + 1);
    if (taken != std::ssize(data)) [[unlikely]]
      failure_ = ReceiveSlowly(comm_, peer, From(from), data, taken, failure_);
  }
  void Signal(int peer) { Send(peer, {}); }
  void Await(int peer) { Receive(peer, {}); }
  void Fence() {
    if (queued_ != nullptr) [[unlikely]]
      failure_ = AwaitSends(comm_.worker, std::exchange(queued_, nullptr), failure_);
  }
  static void Copy(Data from, Data to) {
    if (from.data() != to.data()) CopyBytes(to.data(), from.data(), from.size());
  }

  void Finish() {
    Note();
    ThrowIf(failure_);
  }

 private:
  Envelope From(int sender) const {
    return signature_.Sign(comm_.context | kCollective, sender, tag_);
  }
  // It comes after the first sends, so that no peer waits for it.
  void Note() {
    if (!std::exchange(noted_, true)) comm_.worker.NoteCollective(comm_.context, tag_, signature_);
  }

  Communicator& comm_;
  Signature signature_;
  int tag_;
  bool noted_ = false;
  Failure failure_ = Failure::kNone;
  QueuedSends* queued_ = nullptr;
};

struct ReducingSteps : ImmediateSteps {
  Data TemporaryLike(Data like) const { return {scratch, like.size()}; }
  void Reduce(Data left, Data right, Data out) const {
    kernel(left.data(), right.data(), out.data(), count);
  }

  std::byte* scratch;
  Kernel kernel;
  int64_t count;
};

}  // namespace

[[gnu::flatten]] void BarrierImmediately(Communicator& comm, Signature signature) {
  ImmediateSteps steps(comm, signature);
  BarrierByDissemination(TeamOf(steps));
  steps.Finish();
}

[[gnu::flatten]] void BroadcastImmediately(Communicator& comm, Signature signature,
                                           std::span<std::byte> data, int root) {
  ImmediateSteps steps(comm, signature);
  BroadcastByTree(TeamOf(steps), data, root);
  steps.Finish();
}

[[gnu::flatten]] void AllreduceImmediately(Communicator& comm, Signature signature,
                                           std::span<std::byte> in, std::byte* out, Kernel kernel,
                                           int64_t count) {
  alignas(std::max_align_t) std::byte scratch[kLargestImmediate];
  ReducingSteps steps{{comm, signature}, scratch, kernel, count};
  AllreduceByDoubling(TeamOf(steps), in, std::span(out, in.size()));
  steps.Finish();
}

[[gnu::flatten]] void AlltoallImmediately(Communicator& comm, Signature signature, std::byte* out,
                                          std::byte* in, size_t bytes_each) {
  const auto blocks_of = [bytes_each](std::byte* all) {
    return [=](int rank) { return std::span(all + rank * bytes_each, bytes_each); };
  };
  ImmediateSteps steps(comm, signature);
  ExchangePairwise(steps, blocks_of(out), blocks_of(in));
  steps.Finish();
}

}  // namespace ingot::collective
