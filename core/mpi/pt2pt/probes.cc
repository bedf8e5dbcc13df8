// Probes, matched probes and matched receives.
#include "core/mpi/common/errors.h"
#include "core/mpi/common/requests.h"
#include "core/mpi/pt2pt/endpoints.h"

namespace ingot::mpi {
namespace {

struct MatchedMessage : Object {
  static constexpr ObjectKind kObjectKind = ObjectKind::kMessage;
  MatchedMessage(Communicator& comm, Message::Owner message)
      : Object(kObjectKind), comm(&comm), message(std::move(message)) {}

  Ref<Communicator> comm;
  Message::Owner message;
};

// With `claim`, it is a matched probe: no other receive can get the message.
bool ProbeMessage(int source, int tag, MPI_Comm handle, bool wait, MPI_Message* claim,
                  MPI_Status* status) {
  Communicator& comm = CommOf(handle);
  const Envelope selector = Selector(comm, source, tag);
  if (source == MPI_PROC_NULL) {
    comm.worker.PollNowAndThen();
    if (claim != nullptr) *claim = MPI_MESSAGE_NO_PROC;
    SetNoProcessStatus(status);
    return true;
  }
  ThrowIf(comm.revoked);
  const int from = SenderOf(comm, source);
  if (!wait && comm.worker.Probe(selector, from) == nullptr) {
    comm.worker.Poll();
  } else {
    comm.worker.PollNowAndThen();
  }
  Message* message = comm.worker.Probe(selector, from);
  if (message == nullptr) {
    ThrowIf(comm.worker.LossFor(from, comm.context));
    if (!wait && Observer::current != nullptr) Observer::current->OnTestedInVain(from);
    if (!wait) return false;
    message = comm.worker.AwaitMessage(selector, from);
  }
  SetStatus(status, message->envelope.source, message->envelope.tag,
            static_cast<int64_t>(message->total));
  if (claim != nullptr)
    *claim = NewHandle<MPI_Message>(Make<MatchedMessage>(comm, comm.worker.Claim(message)));
  return true;
}

// A wrong argument is an error on the message's communicator.
Buffer BufferFor(const MPI_Message* message, void* buf, int64_t count, MPI_Datatype datatype) {
  try {
    return BufferOf(buf, count, datatype);
  } catch (const Error& error) {
    const MatchedMessage* matched =
        message != nullptr ? FindObject<MatchedMessage>(*message) : nullptr;
    throw ErrorOn{error, matched != nullptr ? matched->comm : nullptr};
  }
}

// Returns the message's communicator, if it has one.
Ref<Communicator> StartReceive(Request& receive, const Buffer& buffer, MPI_Message* message) {
  auto* matched = FindObject<MatchedMessage>(Need(message, "message"));
  Require(matched != nullptr || *message == MPI_MESSAGE_NO_PROC, MPI_ERR_REQUEST,
          "message is not one that a matched probe returned");
  *message = MPI_MESSAGE_NULL;
  receive.buffer = buffer;
  if (matched == nullptr) {
    Inbound::FromProcNull(receive);
    return {};
  }
  Ref<Communicator> comm = matched->comm;
  comm->worker.Receive(&receive, std::move(matched->message));
  matched->Release();
  return comm;
}

}  // namespace

void Probe(int source, int tag, MPI_Comm comm, MPI_Status* status) {
  ProbeMessage(source, tag, comm, true, nullptr, status);
}

void Iprobe(int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  Need(flag, "flag") = ProbeMessage(source, tag, comm, false, nullptr, status);
}

void Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  ProbeMessage(source, tag, comm, true, &Need(message, "message"), status);
}

void Improbe(int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message,
             MPI_Status* status) {
  Need(flag, "flag");
  *flag = ProbeMessage(source, tag, comm, false, &Need(message, "message"), status);
}

void Mrecv(void* buf, Count count, MPI_Datatype datatype, MPI_Message* message,
           MPI_Status* status) {
  Request receive;
  const Ref<Communicator> comm =
      StartReceive(receive, BufferFor(message, buf, count, datatype), message);
  if (comm) comm->worker.Wait(receive);
  try {
    FinishReceive(receive, status);
  } catch (const Error& error) {
    throw ErrorOn{error, comm};
  }
}

void Imrecv(void* buf, Count count, MPI_Datatype datatype, MPI_Message* message,
            MPI_Request* request) {
  const Buffer buffer = BufferFor(message, buf, count, datatype);
  Need(request, "request");
  std::unique_ptr<UserRequest> own(UserRequest::New(nullptr));
  own->receiving = true;
  own->type = buffer.type;
  own->comm = StartReceive(own->message, buffer, message);
  *request = own.release()->handle();
}

}  // namespace ingot::mpi
