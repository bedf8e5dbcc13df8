// The commonest calls in few instructions: a predefined type, valid arguments, one thread. Each
// either does the whole call or does nothing, and the general function then follows. None throws.
#pragma once

#include "core/mpi/common/requests.h"

namespace ingot::mpi::quick {

// The size of each predefined type that has no gaps. All are 0 unless MPI is running unlocked.
inline uint8_t sizes[std::size(predefined_types)];

// For whenever the engine or the lock comes or goes.
inline void Review() {
  const bool open = Engine::Current() != nullptr && !LibraryLock::enabled();
  for (size_t i = 0; i < std::size(sizes); ++i) {
    const Datatype* type = predefined_types[i];
    const uint8_t size = open && type != nullptr && type->gapless ? type->size() : 0;
    if (sizes[i] != size) sizes[i] = size;  // Other threads may be reading the zeros.
  }
}

// The arguments of a send or receive with one named peer.
struct Call {
  bool Accept(const void* buf, int count, MPI_Datatype datatype, int rank, int tag,
              MPI_Comm handle) {
    index = reinterpret_cast<uintptr_t>(datatype) - kFirstTypeHandle;
    if (index >= std::size(sizes) || sizes[index] == 0 || (count | tag) < 0) [[unlikely]]
      return false;
    if (IsPredefined(buf)) [[unlikely]] {
      if (count != 0) return false;
    }
    bytes = size_t{sizes[index]} * static_cast<unsigned>(count);
    comm = FindComm(handle);
    if (comm == nullptr ||
        static_cast<unsigned>(rank) >= static_cast<unsigned>(comm->remote->size())) [[unlikely]]
      return false;
    peer = comm->remote->JobRank(rank);
    return !Accelerator::kLinked || count == 0 || Accelerator::KindOf(buf) == MemoryKind::kHost;
  }

  size_t index;
  size_t bytes;
  Communicator* comm;
  int peer;
};

inline bool Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm) {
  Call call;
  return call.Accept(buf, count, datatype, dest, tag, comm) &&
         call.comm->engine.TrySendLine(call.peer, {call.comm->context, call.comm->rank, tag},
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
  Call call;
  if (!call.Accept(buf, count, datatype, source, tag, comm)) return false;
  const int64_t bytes = call.comm->engine.TryReceiveNow(
      call.peer, {call.comm->context, source, tag}, static_cast<std::byte*>(buf), call.bytes);
  if (bytes >= 0) SetStatus(status, source, tag, bytes);
  return bytes >= 0;
}

inline bool Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  Call call;
  if (request == nullptr || !call.Accept(buf, count, datatype, source, tag, comm) ||
      UserRequest::spare == nullptr || !call.comm->engine.AllIsExpected()) [[unlikely]]
    return false;
  UserRequest* own = UserRequest::New(call.comm);
  own->receiving = true;
  Request& receive = own->message;
  receive.buffer = {static_cast<std::byte*>(buf), count, predefined_types[call.index]};
  receive.envelope = {call.comm->context, source, tag};
  receive.from = call.peer;
  call.comm->engine.Post(&receive, call.bytes);
  *request = own->handle();
  return true;
}

}  // namespace ingot::mpi::quick
