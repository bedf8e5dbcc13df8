// Persistent sends and receives.
#include "core/mpi/buffered.h"
#include "core/mpi/endpoints.h"
#include "core/mpi/requests.h"

namespace ingot::mpi {
namespace {

template <class Endpoint>
class Repeated : public Operation {
 public:
  explicit Repeated(const Endpoint& endpoint) : endpoint_(endpoint), type_(endpoint.buffer.type) {}

  bool done() override { return request_.done(); }
  void Cancel() override { endpoint_.comm.engine.Cancel(&request_); }

 protected:
  Endpoint endpoint_;
  Ref<const Datatype> type_;
  Request request_;
};

class RepeatedReceive final : public Repeated<Inbound> {
 public:
  using Repeated::Repeated;

  void Start() override { endpoint_.Start(request_); }
  void Finish(MPI_Status* status) override { FinishReceive(request_, status); }
};

enum class SendMode : uint8_t { kStandard, kSynchronous, kBuffered };

class RepeatedSend final : public Repeated<Outbound> {
 public:
  RepeatedSend(const Outbound& out, SendMode mode) : Repeated(out), mode_(mode) {}

  void Start() override {
    request_.Reset();
    if (mode_ == SendMode::kBuffered) return SendBuffered(endpoint_);
    if (mode_ == SendMode::kStandard && endpoint_.TryNow()) return;
    endpoint_.Start(request_, mode_ == SendMode::kSynchronous);
  }
  void Finish(MPI_Status* status) override { FinishSend(request_, status); }

 private:
  SendMode mode_;
};

template <SendMode kMode>
void InitSend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  const Outbound out(buf, count, datatype, dest, tag, comm);
  Need(request, "request") =
      UserRequest::Issue(&out.comm, std::make_unique<RepeatedSend>(out, kMode), true);
}

}  // namespace

INGOT_EXPORT_SIZED_AS(Send_init, 7, InitSend<SendMode::kStandard>);
INGOT_EXPORT_SIZED_AS(Rsend_init, 7, InitSend<SendMode::kStandard>);
INGOT_EXPORT_SIZED_AS(Ssend_init, 7, InitSend<SendMode::kSynchronous>);
INGOT_EXPORT_SIZED_AS(Bsend_init, 7, InitSend<SendMode::kBuffered>);

void Recv_init(void* buf, Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
               MPI_Request* request) {
  const Inbound in(buf, count, datatype, source, tag, comm);
  Need(request, "request") =
      UserRequest::Issue(&in.comm, std::make_unique<RepeatedReceive>(in), true);
}
INGOT_EXPORT_SIZED(Recv_init, 7);

}  // namespace ingot::mpi
