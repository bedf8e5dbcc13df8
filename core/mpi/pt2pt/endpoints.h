// The checked arguments of a send or a receive.
#pragma once

#include "core/mpi/common/arguments.h"
#include "core/pt2pt/worker.h"

namespace ingot::mpi {

struct Outbound {
  [[gnu::always_inline]] Outbound(const void* buf, int64_t count, MPI_Datatype datatype, int dest,
                                  int tag, MPI_Comm handle, const BufferNames& names = kBuf)
      : comm(CommOf(handle)),
        buffer(BufferOf(buf, count, datatype, names)),
        envelope{comm.context, comm.rank, tag} {
    CheckTag(tag);
    if (dest == MPI_PROC_NULL) [[unlikely]]
      return;
    CheckRank(comm, dest, "dest");
    peer = comm.remote->JobRank(dest);
  }

  // True if nothing is left to do.
  [[gnu::always_inline]] bool TryNow() const {
    return peer < 0 ||
           (comm.revoked == Failure::kNone && comm.worker.TrySend(peer, envelope, buffer));
  }

  [[gnu::always_inline]] void Start(Request& send, bool synchronous) const {
    send.buffer = {buffer.address, buffer.count, buffer.type, buffer.kind};
    send.envelope = envelope.ByField();
    send.synchronous = synchronous;
    send.Reset();
    if (peer >= 0) comm.worker.Send(peer, &send);
  }

  Communicator& comm;
  Buffer buffer;
  Envelope envelope;
  int peer = -1;  // In the job; none for MPI_PROC_NULL.
};

[[gnu::always_inline]] inline Envelope Selector(const Communicator& comm, int source, int tag) {
  if (tag != MPI_ANY_TAG) CheckTag(tag);
  if (source != MPI_ANY_SOURCE && source != MPI_PROC_NULL) CheckRank(comm, source, "source");
  return {comm.context, source, tag};
}

[[gnu::always_inline]] inline int SenderOf(const Communicator& comm, int source) {
  return source == MPI_ANY_SOURCE ? Request::kAnyone : comm.remote->JobRank(source);
}

struct Inbound {
  [[gnu::always_inline]] Inbound(void* buf, int64_t count, MPI_Datatype datatype, int source,
                                 int tag, MPI_Comm handle, const BufferNames& names = kBuf)
      : comm(CommOf(handle)),
        buffer(BufferOf(buf, count, datatype, names)),
        envelope(Selector(comm, source, tag)) {}

  // Only the request of MPI_Irecv may outlast the failure of a rank that might have sent.
  [[gnu::always_inline]] void Start(Request& receive, bool may_outlast = false) const {
    receive.buffer = {buffer.address, buffer.count, buffer.type, buffer.kind};
    receive.envelope = envelope.ByField();
    if (envelope.source == MPI_PROC_NULL) [[unlikely]]
      return FromProcNull(receive);
    receive.from = SenderOf(comm, envelope.source);
    receive.fails_with_any = !may_outlast;
    if (comm.revoked == Failure::kNone) [[likely]]
      return comm.worker.Receive(&receive);
    FromProcNull(receive);
    receive.failure = comm.revoked;
  }

  static void FromProcNull(Request& receive) {
    receive.envelope = {0, MPI_PROC_NULL, MPI_ANY_TAG};
    receive.total = 0;
    receive.Reset();
  }

  Communicator& comm;
  Buffer buffer;
  Envelope envelope;
};

}  // namespace ingot::mpi
