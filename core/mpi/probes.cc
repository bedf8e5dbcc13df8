// Probes, and receiving a message that a matched probe has claimed.
#include "core/mpi/endpoints.h"
#include "core/mpi/errors.h"
#include "core/mpi/requests.h"

namespace ingot::mpi {
namespace {

struct Claimed : Object {
  static constexpr Species kSpecies = Species::kMessage;
  Claimed(Communicator& comm, Message::Owner message)
      : Object(kSpecies), comm(&comm), message(std::move(message)) {}

  Ref<Communicator> comm;
  Message::Owner message;
};

// With `claim`, the message is taken out of reach of other receives.
bool Look(int source, int tag, MPI_Comm handle, bool wait, MPI_Message* claim, MPI_Status* status) {
  Communicator& comm = CommOf(handle);
  const Envelope selector = Selector(comm, source, tag);
  comm.engine.PollNowAndThen();
  if (source == MPI_PROC_NULL) {
    if (claim != nullptr) *claim = MPI_MESSAGE_NO_PROC;
    SetNoProcessStatus(status);
    return true;
  }
  if (!wait && comm.engine.Probe(selector) == nullptr) comm.engine.Poll();
  Message* message = comm.engine.Probe(selector);
  if (message == nullptr) {
    ThrowIf(comm.engine.LossFor(SenderOf(comm, source)));
    if (!wait) return false;
    message = comm.engine.AwaitMessage(selector, SenderOf(comm, source));
  }
  SetStatus(status, message->envelope.source, message->envelope.tag,
            static_cast<int64_t>(message->total));
  if (claim != nullptr)
    *claim = Issue<MPI_Message>(Make<Claimed>(comm, comm.engine.Claim(message)));
  return true;
}

// A wrong argument is an error on the message's communicator.
Buffer BufferFor(const MPI_Message* message, void* buf, int64_t count, MPI_Datatype datatype) {
  try {
    return BufferOf(buf, count, datatype);
  } catch (const Error& error) {
    const Claimed* claimed = message != nullptr ? Pointee<Claimed>(*message) : nullptr;
    throw ErrorOn{error, claimed != nullptr ? claimed->comm : nullptr};
  }
}

// Returns the message's communicator, if it has one.
Ref<Communicator> StartReceive(Request& receive, const Buffer& buffer, MPI_Message* message) {
  auto* claimed = Pointee<Claimed>(Need(message, "message"));
  Require(claimed != nullptr || *message == MPI_MESSAGE_NO_PROC, MPI_ERR_REQUEST,
          "message is not one that a matched probe returned");
  *message = MPI_MESSAGE_NULL;
  receive.buffer = buffer;
  if (claimed == nullptr) {
    Inbound::FromNobody(receive);
    return {};
  }
  Ref<Communicator> comm = claimed->comm;
  comm->engine.Receive(&receive, std::move(claimed->message));
  claimed->Release();
  return comm;
}

}  // namespace

void Probe(int source, int tag, MPI_Comm comm, MPI_Status* status) {
  Look(source, tag, comm, true, nullptr, status);
}
INGOT_EXPORT(Probe, 4);

void Iprobe(int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  Need(flag, "flag") = Look(source, tag, comm, false, nullptr, status);
}
INGOT_EXPORT(Iprobe, 5);

void Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  Look(source, tag, comm, true, &Need(message, "message"), status);
}
INGOT_EXPORT(Mprobe, 5);

void Improbe(int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message,
             MPI_Status* status) {
  Need(flag, "flag");
  *flag = Look(source, tag, comm, false, &Need(message, "message"), status);
}
INGOT_EXPORT(Improbe, 6);

void Mrecv(void* buf, Count count, MPI_Datatype datatype, MPI_Message* message,
           MPI_Status* status) {
  Request receive;
  const Ref<Communicator> comm =
      StartReceive(receive, BufferFor(message, buf, count, datatype), message);
  if (comm) comm->engine.Wait(receive);
  try {
    FinishReceive(receive, status);
  } catch (const Error& error) {
    throw ErrorOn{error, comm};
  }
}
INGOT_EXPORT_SIZED(Mrecv, 5);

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
INGOT_EXPORT_SIZED(Imrecv, 5);

}  // namespace ingot::mpi
