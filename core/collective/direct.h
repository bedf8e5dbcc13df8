// A small blocking allreduce with no schedule. It sends the messages that the schedule would, and
// reduces in the same order, so each rank may choose between the two by itself.
#pragma once

#include <bit>
#include <climits>

#include "core/collective/collectives.h"

namespace ingot::collective {

class DirectAllreduce {
 public:
  static constexpr int64_t kLargest = 4096;

  // For a predefined operation on contiguous buffers, with one thread. If it returns false, nothing
  // has been done.
  [[gnu::always_inline]] static bool Try(Communicator& comm, const void* in, const Buffer& out,
                                         int64_t bytes, Kernel kernel, MPI_Op op) {
    if (!comm.flat_power_of_two || bytes == 0 || bytes > kLargest || comm.engine.has_losses())
      return false;
    Signature signature{Signature::KindOf("Allreduce")};
    signature.Mix(reinterpret_cast<uintptr_t>(op));
    const int number = static_cast<int>(comm.collectives++ & INT_MAX);
    const uint64_t context = comm.context | kCollective;
    Engine& engine = comm.engine;
    alignas(64) std::byte arrival[kLargest];
    for (int bit = 1; bit < comm.size; bit *= 2, in = out.address) {
      const int peer = comm.group->JobRank(comm.rank ^ bit);
      const Envelope own = signature.Sign(context, engine.job().rank, number);
      const Buffer partial{static_cast<std::byte*>(const_cast<void*>(in)), out.count, out.type};
      const bool sent = engine.TrySendLine(peer, own, partial.address, bytes) ||
                        SendLarger(engine, peer, own, partial);
      // After the send, so that the peer does not wait for it.
      if (bit == 1) engine.NoteCollective(comm.context, number, signature);
      const Envelope theirs = signature.Sign(context, peer, number);
      const Buffer landing{arrival, out.count, out.type};
      const int64_t got = sent ? engine.TryReceiveNow(peer, theirs, arrival, bytes) : -1;
      if (got != bytes) [[unlikely]] {
        Finish(comm, peer, got, {.buffer = partial, .envelope = own}, !sent,
               {.buffer = landing, .envelope = theirs, .from = peer});
      }
      (comm.rank & bit) != 0 ? kernel(arrival, in, out.address, out.count)
                             : kernel(in, arrival, out.address, out.count);
    }
    return true;
  }

 private:
  static bool SendLarger(Engine& engine, int peer, Envelope envelope, Buffer buffer);
  // The rest of one exchange, in the general way.
  static void Finish(Communicator& comm, int peer, int64_t got, Request send, bool must_send,
                     Request receive);
};

}  // namespace ingot::collective
