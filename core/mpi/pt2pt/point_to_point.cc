// Blocking and non-blocking sends and receives.
#include <optional>

#include "core/mpi/common/requests.h"
#include "core/mpi/pt2pt/endpoints.h"
#include "core/mpi/pt2pt/quick.h"

namespace ingot::mpi {
namespace {

[[gnu::always_inline]] inline void SendAndWait(const Outbound& out, bool synchronous) {
  Request send;
  out.Start(send, synchronous);
  out.comm.worker.Wait(send);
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
class SendrecvRequest final : public Operation {
 public:
  // With `replace`, they have one buffer, and what is sent is a copy of it.
  SendrecvRequest(Outbound out, const Inbound& in, bool replace)
      : worker_(in.comm.worker), types_{out.buffer.type, in.buffer.type} {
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
    worker_.WaitUntil([this] { return done(); });
    Finish(status);
  }

 private:
  Worker& worker_;
  Ref<const Datatype> types_[2];
  std::optional<Scratch> copy_;
  Request send_;
  Request receive_;
};

void StartSendrecv(const Outbound& out, const Inbound& in, bool replace, MPI_Request* request) {
  Need(request, "request");
  *request = UserRequest::Create(&in.comm, std::make_unique<SendrecvRequest>(out, in, replace));
}

[[gnu::always_inline]] inline void ReceiveAndWait(const Inbound& in, MPI_Status* status) {
  if (Envelope matched = in.envelope.ByField();
      matched.source != MPI_PROC_NULL && in.comm.revoked == Failure::kNone) {
    const int64_t bytes =
        in.comm.worker.TryReceive(SenderOf(in.comm, matched.source), matched, in.buffer);
    if (bytes >= 0) return SetStatus(status, matched.source, matched.tag, bytes);
  }
  Request receive;
  in.Start(receive);
  in.comm.worker.Wait(receive);
  FinishReceive(receive, status);
}

void SendAndReceive(const Outbound& out, const Inbound& in, bool replace, MPI_Status* status) {
  out.TryNow() ? ReceiveAndWait(in, status) : SendrecvRequest(out, in, replace).Run(status);
}

}  // namespace

void Send(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  const Outbound out(buf, count, datatype, dest, tag, comm);
  if (!out.TryNow()) SendAndWait(out, false);
}

void Ssend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  SendAndWait({buf, count, datatype, dest, tag, comm}, true);
}

void Isend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
           MPI_Request* request) {
  const Outbound out(buf, count, datatype, dest, tag, comm);
  Need(request, "request");
  *request = out.TryNow() ? UserRequest::sent.handle() : StartSend(out, false);
}

void Issend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request* request) {
  Need(request, "request");
  *request = StartSend({buf, count, datatype, dest, tag, comm}, true);
}

void Recv(void* buf, Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
          MPI_Status* status) {
  ReceiveAndWait({buf, count, datatype, source, tag, comm}, status);
}

void Irecv(void* buf, Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
           MPI_Request* request) {
  const Inbound in(buf, count, datatype, source, tag, comm);
  Need(request, "request");
  UserRequest* own = UserRequest::New(&in.comm);
  own->receiving = true;
  if (in.buffer.type->predefined == nullptr) own->type = in.buffer.type;
  in.Start(own->message, true);
  *request = own->handle();
}

void Sendrecv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
              void* recvbuf, Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
              MPI_Comm comm, MPI_Status* status) {
  SendAndReceive({sendbuf, sendcount, sendtype, dest, sendtag, comm, kSendbuf},
                 {recvbuf, recvcount, recvtype, source, recvtag, comm, kRecvbuf}, false, status);
}

void Sendrecv_replace(void* buf, Count count, MPI_Datatype datatype, int dest, int sendtag,
                      int source, int recvtag, MPI_Comm comm, MPI_Status* status) {
  SendAndReceive({buf, count, datatype, dest, sendtag, comm},
                 {buf, count, datatype, source, recvtag, comm}, true, status);
}

void Isendrecv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
               void* recvbuf, Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
               MPI_Comm comm, MPI_Request* request) {
  StartSendrecv({sendbuf, sendcount, sendtype, dest, sendtag, comm, kSendbuf},
                {recvbuf, recvcount, recvtype, source, recvtag, comm, kRecvbuf}, false, request);
}

void Isendrecv_replace(void* buf, Count count, MPI_Datatype datatype, int dest, int sendtag,
                       int source, int recvtag, MPI_Comm comm, MPI_Request* request) {
  StartSendrecv({buf, count, datatype, dest, sendtag, comm},
                {buf, count, datatype, source, recvtag, comm}, true, request);
}

}  // namespace ingot::mpi
