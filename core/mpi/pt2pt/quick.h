// The quick forms of sends, receives and polls: see common/quick.h.
#pragma once

#include "core/mpi/common/quick.h"
#include "core/mpi/common/requests.h"
#include "core/pt2pt/eager.h"

namespace ingot::mpi::quick {

template <bool kReceiving>
struct Endpoint {
  bool Accept(int rank, int tag, auto handle) {
    comm = FindComm(handle, false);
    if (comm == nullptr || (tag < 0 && (!kReceiving || tag != MPI_ANY_TAG))) [[unlikely]]
      return false;
    if (static_cast<unsigned>(rank) < comm->consecutive_peers) [[likely]] {
      peer = comm->first_peer + rank;
      return true;
    }
    if (static_cast<unsigned>(rank) < comm->peers) {
      peer = comm->remote->JobRank(rank);
      return true;
    }
    peer = Request::kAnyone;
    return kReceiving && rank == comm->any_source;
  }

  Communicator* comm;
  int peer;
};

template <bool kReceiving>
struct Call : Items, Endpoint<kReceiving> {
  bool Accept(const void* buf, int count, MPI_Datatype datatype, int rank, int tag, auto handle) {
    return Items::Accept(buf, count, datatype) && Endpoint<kReceiving>::Accept(rank, tag, handle);
  }
};

// `comm` is anything that FindComm takes.
template <class Handle = MPI_Comm>
inline bool Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                 std::type_identity_t<Handle> comm) {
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

inline bool Iprobe(int source, int tag, MPI_Comm comm, int* flag, MPI_Status*) {
  Endpoint<true> from;
  if (flag == nullptr || Runtime::Current() == nullptr || !from.Accept(source, tag, comm) ||
      !from.comm->worker.unexpected().empty() || !from.comm->worker.PollFindsNothing())
    return false;
  *flag = 0;
  return true;
}

inline bool Test(MPI_Request* request, int* flag, MPI_Status*) {
  const auto* own = request != nullptr ? FindObject<UserRequest>(*request, false) : nullptr;
  if (own == nullptr || own->operation != nullptr || own->message.done() || flag == nullptr ||
      Runtime::Current() == nullptr || !Runtime::Current()->worker().PollFindsNothing())
    return false;
  *flag = 0;
  return true;
}

}  // namespace ingot::mpi::quick
