// Small blocking collectives with no schedule, for contiguous host memory and one thread. Each
// sends the messages that its schedule would, and reduces in the same order, so every rank may
// choose between the two by itself. One that returns false has done nothing.
#pragma once

#include <bit>
#include <climits>

#include "core/collective/collectives.h"

namespace ingot::collective {

class Direct {
 public:
  static constexpr size_t kLargest = 8192;

  static bool Barrier(Communicator& comm) {
    if (!Suits(comm, 1)) return false;
    Direct direct(comm, {Signature::KindOf("Barrier")});
    std::byte nothing[1] = {};
    for (int distance = 1; distance < comm.size; distance *= 2) {
      direct.Trade(direct.Wrap(comm.rank + distance), nothing,
                   direct.Wrap(comm.rank + comm.size - distance), nothing, 0);
    }
    return direct.Finish();
  }

  static bool Broadcast(Communicator& comm, std::byte* data, size_t bytes, int root) {
    if (!Suits(comm, bytes)) return false;
    Direct direct(comm, Signed(Signature::KindOf("Bcast"), root));
    const int place = direct.Wrap(comm.rank + comm.size - root);
    const int reach =
        place == 0 ? static_cast<int>(std::bit_ceil<unsigned>(comm.size)) : place & -place;
    if (place != 0)
      direct.Trade(kNone, nullptr, direct.Wrap(comm.rank + comm.size - reach), data, bytes);
    for (int child = reach / 2; child > 0; child /= 2) {
      if (place + child < comm.size)
        direct.Trade(direct.Wrap(comm.rank + child), data, kNone, nullptr, bytes);
    }
    return direct.Finish();
  }

  static bool Allreduce(Communicator& comm, const std::byte* in, std::byte* out, int count,
                        size_t bytes, Kernel kernel, MPI_Op op) {
    if (!Suits(comm, bytes) || (comm.size & (comm.size - 1)) != 0) return false;
    Direct direct(comm, Signed(Signature::KindOf("Allreduce"), reinterpret_cast<uintptr_t>(op)));
    alignas(64) std::byte arrival[kLargest];
    for (int bit = 1; bit < comm.size; bit *= 2, in = out) {
      direct.Trade(comm.rank ^ bit, in, comm.rank ^ bit, arrival, bytes);
      (comm.rank & bit) != 0 ? kernel(arrival, in, out, count) : kernel(in, arrival, out, count);
    }
    return direct.Finish();
  }

  // `bytes` is for each rank. More ranks would gain from sending all at once.
  static bool Alltoall(Communicator& comm, const std::byte* out, std::byte* in, size_t bytes) {
    if (!Suits(comm, bytes) || comm.size > 4) return false;
    Direct direct(comm, {Signature::KindOf("Alltoall")});
    for (int distance = 1; distance < comm.size; ++distance) {
      const int to = direct.Wrap(comm.rank + distance);
      const int from = direct.Wrap(comm.rank + comm.size - distance);
      direct.Trade(to, out + to * bytes, from, in + from * bytes, bytes);
    }
    CopyBytes(in + comm.rank * bytes, out + comm.rank * bytes, bytes);
    return direct.Finish();
  }

 private:
  static constexpr int kNone = -1;

  static bool Suits(const Communicator& comm, size_t bytes) {
    return comm.flat && bytes - 1 < kLargest && !comm.engine.has_losses();
  }
  static Signature Signed(uint8_t kind, uint32_t argument) {
    Signature signature{kind};
    signature.Mix(argument);
    return signature;
  }

  Direct(Communicator& comm, Signature signature)
      : comm_(comm),
        signature_(signature),
        number_(static_cast<int>(comm.collectives++ & INT_MAX)) {}

  int Wrap(int rank) const { return rank < comm_.size ? rank : rank - comm_.size; }
  Envelope From(int job_rank) const {
    return signature_.Sign(comm_.context | kCollective, job_rank, number_);
  }

  // Sends to one rank and receives from one.
  void Trade(int to, const std::byte* out, int from, std::byte* in, size_t bytes) {
    Engine& engine = comm_.engine;
    if (to != kNone) to = comm_.group->JobRank(to);
    if (to != kNone && !failed()) {
      const Envelope own = From(engine.job().rank);
      if (engine.TrySendLine(to, own, out, bytes) || SendLarger(engine, to, own, out, bytes))
        to = kNone;
    }
    // After the first send, so that the peer does not wait for it.
    if (!std::exchange(noted_, true)) engine.NoteCollective(comm_.context, number_, signature_);
    if (from != kNone) from = comm_.group->JobRank(from);
    if (from != kNone && to == kNone) {
      const int64_t got = engine.TryReceiveNow(from, From(from), in, bytes);
      Require(got < 0 || std::cmp_equal(got, bytes), MPI_ERR_TRUNCATE, kSizesDisagree);
      if (got >= 0) return;
    }
    if (to != kNone || from != kNone) failure_ = TradeSlowly(*this, to, out, from, in, bytes);
  }

  // Another rank's device has failed. As in a schedule, that is passed on in place of data.
  bool failed() const { return Accelerator::kLinked && failure_ != Failure::kNone; }
  bool Finish() const {
    if (failed()) ThrowIf(failure_);
    return true;
  }

  [[gnu::noinline]] static bool SendLarger(Engine& engine, int to, Envelope envelope,
                                           const std::byte* out, size_t bytes);
  // With ranks of the job. By value, so that the caller's can stay in registers.
  [[gnu::noinline]] static Failure TradeSlowly(Direct direct, int to, const std::byte* out,
                                               int from, std::byte* in, size_t bytes);

  Communicator& comm_;
  Signature signature_;
  int number_;
  bool noted_ = false;
  Failure failure_ = Failure::kNone;
};

}  // namespace ingot::collective
