// Blocking and non-blocking sends and receives.
#include <optional>

#include "core/mpi/endpoints.h"
#include "core/mpi/quick.h"
#include "core/mpi/requests.h"

namespace ingot::mpi {
namespace {

[[gnu::always_inline]] inline void SendAndWait(const Outbound& out, bool synchronous) {
  Request send;
  out.Start(send, synchronous);
  out.comm.engine.Wait(send);
  send.ThrowIfFailed();
}

[[gnu::always_inline]] inline MPI_Request StartSend(const Outbound& out, bool synchronous) {
  UserRequest* request = UserRequest::New(&out.comm);
  request->receiving = false;
  request->type = out.buffer.type;
  out.Start(request->message, synchronous);
  return request->handle();
}

// A send and a receive together.
class Exchange final : public Operation {
 public:
  // With `replace`, they have one buffer, and what is sent is a copy of it.
  Exchange(Outbound out, const Inbound& in, bool replace)
      : engine_(in.comm.engine), types_{out.buffer.type, in.buffer.type} {
    if (replace) {
      const Buffer& copy =
          copy_.emplace(out.buffer.bytes(), Predefined(MPI_BYTE), out.buffer).buffer();
      Copy(std::exchange(out.buffer, copy), copy);
    }
    if (!out.TryNow()) out.Start(send_, false);
    in.Start(receive_);
  }

  bool done() override { return send_.done() && receive_.done(); }
  void Finish(MPI_Status* status) override {
    FinishReceive(receive_, status);
    send_.ThrowIfFailed();
  }
  void Run(MPI_Status* status) {
    engine_.WaitUntil([this] { return done(); });
    Finish(status);
  }

 private:
  Engine& engine_;
  Ref<const Datatype> types_[2];
  std::optional<Scratch> copy_;
  Request send_;
  Request receive_;
};

void IssueExchange(const Outbound& out, const Inbound& in, bool replace, MPI_Request* request) {
  Need(request, "request");
  *request = UserRequest::Issue(&in.comm, std::make_unique<Exchange>(out, in, replace));
}

}  // namespace

void Send(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  const Outbound out(buf, count, datatype, dest, tag, comm);
  if (!out.TryNow()) SendAndWait(out, false);
}
INGOT_EXPORT_QUICK(Send, 6);
INGOT_EXPORT_SIZED_AS(Rsend, 6, Send);

void Ssend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  SendAndWait({buf, count, datatype, dest, tag, comm}, true);
}
INGOT_EXPORT_SIZED(Ssend, 6);

void Isend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
           MPI_Request* request) {
  const Outbound out(buf, count, datatype, dest, tag, comm);
  Need(request, "request");
  *request = out.TryNow() ? UserRequest::sent.handle() : StartSend(out, false);
}
INGOT_EXPORT_QUICK(Isend, 7);
INGOT_EXPORT_SIZED_AS(Irsend, 7, Isend);

void Issend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request* request) {
  Need(request, "request");
  *request = StartSend({buf, count, datatype, dest, tag, comm}, true);
}
INGOT_EXPORT_SIZED(Issend, 7);

void Recv(void* buf, Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
          MPI_Status* status) {
  const Inbound in(buf, count, datatype, source, tag, comm);
  Request receive;
  in.Start(receive);
  in.comm.engine.Wait(receive);
  FinishReceive(receive, status);
}
INGOT_EXPORT_QUICK(Recv, 7);

void Irecv(void* buf, Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
           MPI_Request* request) {
  const Inbound in(buf, count, datatype, source, tag, comm);
  Need(request, "request");
  UserRequest* own = UserRequest::New(&in.comm);
  own->receiving = true;
  if (in.buffer.type->predefined == nullptr) own->type = in.buffer.type;
  in.Start(own->message);
  *request = own->handle();
}
INGOT_EXPORT_QUICK(Irecv, 7);

void Sendrecv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
              void* recvbuf, Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
              MPI_Comm comm, MPI_Status* status) {
  Exchange({sendbuf, sendcount, sendtype, dest, sendtag, comm, kSendbuf},
           {recvbuf, recvcount, recvtype, source, recvtag, comm, kRecvbuf}, false)
      .Run(status);
}
INGOT_EXPORT_SIZED(Sendrecv, 12);

void Sendrecv_replace(void* buf, Count count, MPI_Datatype datatype, int dest, int sendtag,
                      int source, int recvtag, MPI_Comm comm, MPI_Status* status) {
  Exchange({buf, count, datatype, dest, sendtag, comm},
           {buf, count, datatype, source, recvtag, comm}, true)
      .Run(status);
}
INGOT_EXPORT_SIZED(Sendrecv_replace, 9);

void Isendrecv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
               void* recvbuf, Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
               MPI_Comm comm, MPI_Request* request) {
  IssueExchange({sendbuf, sendcount, sendtype, dest, sendtag, comm, kSendbuf},
                {recvbuf, recvcount, recvtype, source, recvtag, comm, kRecvbuf}, false, request);
}
INGOT_EXPORT_SIZED(Isendrecv, 12);

void Isendrecv_replace(void* buf, Count count, MPI_Datatype datatype, int dest, int sendtag,
                       int source, int recvtag, MPI_Comm comm, MPI_Request* request) {
  IssueExchange({buf, count, datatype, dest, sendtag, comm},
                {buf, count, datatype, source, recvtag, comm}, true, request);
}
INGOT_EXPORT_SIZED(Isendrecv_replace, 9);

}  // namespace ingot::mpi
