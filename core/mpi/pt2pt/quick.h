// The commonest sends and receives, with their arguments checked in a way that cannot throw, so
// that the export needs no frame of its own. Each does the whole call through the worker's inline
// path, or does nothing, and the checks that name an error then follow.
#pragma once

#include "core/mpi/common/requests.h"
#include "core/pt2pt/eager.h"

namespace ingot::mpi::quick {

// The size of each predefined type that has no gaps. All are 0 unless MPI is running unlocked.
inline uint8_t sizes[std::size(predefined_types)];

template <bool kReceiving>
struct Call {
  bool Accept(const void* buf, int count, MPI_Datatype datatype, int rank, int tag,
              MPI_Comm handle) {
    index = reinterpret_cast<uintptr_t>(datatype) - kFirstTypeHandle;
    if (index >= std::size(sizes) || sizes[index] == 0) [[unlikely]]
      return false;
    if ((count | tag) < 0 || IsPredefined(buf)) [[unlikely]] {
      if (count < 0 || (count != 0 && IsPredefined(buf)) ||
          (tag < 0 && (!kReceiving || tag != MPI_ANY_TAG)))
        return false;
    }
    bytes = size_t{sizes[index]} * static_cast<unsigned>(count);
    comm = FindComm(handle, false);
    if (comm == nullptr) [[unlikely]]
      return false;
    if (static_cast<unsigned>(rank) < static_cast<unsigned>(comm->remote->size())) [[likely]] {
      peer = comm->remote->JobRank(rank);
    } else if (kReceiving && rank == MPI_ANY_SOURCE) {
      peer = Request::kAnyone;
    } else {
      return false;
    }
    return !Accelerator::kLinked || count == 0 || Accelerator::KindOf(buf) == MemoryKind::kHost;
  }

  size_t index;
  size_t bytes;
  Communicator* comm;
  int peer;
};

inline bool Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm) {
  Call<false> call;
  return call.Accept(buf, count, datatype, dest, tag, comm) &&
         call.comm->worker.TrySendLine(call.peer, {call.comm->context, call.comm->rank, tag},
                                       static_cast<const std::byte*>(buf), call.bytes);
}

inline bool Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request* request) {
  if (request == nullptr || !Send(buf, count, datatype, dest, tag, comm)) return false;
  *request = UserRequest::sent.handle();
  return true;
}

inline bool Recv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                 MPI_Status* status) {
  Call<true> call;
  if (!call.Accept(buf, count, datatype, source, tag, comm)) return false;
  Envelope envelope{call.comm->context, source, tag};
  const int64_t bytes = call.comm->worker.TryReceive(call.peer, envelope,
                                                     static_cast<std::byte*>(buf), call.bytes + 1);
  if (bytes >= 0) SetStatus(status, envelope.source, envelope.tag, bytes);
  return bytes >= 0;
}

inline bool Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  Call<true> call;
  if (request == nullptr || !call.Accept(buf, count, datatype, source, tag, comm) ||
      UserRequest::spare == nullptr || !call.comm->worker.unexpected().empty()) [[unlikely]]
    return false;
  UserRequest* own = UserRequest::New(call.comm);
  own->receiving = true;
  Request& receive = own->message;
  receive.buffer = {static_cast<std::byte*>(buf), count, predefined_types[call.index]};
  receive.envelope = {call.comm->context, source, tag};
  receive.from = call.peer;
  call.comm->worker.Post(&receive, call.bytes + 1);
  *request = own->handle();
  return true;
}

}  // namespace ingot::mpi::quick
