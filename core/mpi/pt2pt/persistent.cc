// Persistent sends and receives.
#include "core/mpi/common/requests.h"
#include "core/mpi/pt2pt/buffered.h"
#include "core/mpi/pt2pt/endpoints.h"

namespace ingot::mpi {
namespace {

template <class Endpoint>
class PersistentRequest : public Operation {
 public:
  explicit PersistentRequest(const Endpoint& endpoint)
      : endpoint_(endpoint), type_(endpoint.buffer.type) {}

  bool done() override { return request_.done(); }
  void Cancel() override { endpoint_.comm.worker.Cancel(&request_); }

 protected:
  Endpoint endpoint_;
  Ref<const Datatype> type_;
  Request request_;
};

class PersistentReceive final : public PersistentRequest<Inbound> {
 public:
  using PersistentRequest::PersistentRequest;

  void Start() override { endpoint_.Start(request_); }
  void Finish(MPI_Status* status) override { FinishReceive(request_, status); }
};

enum class SendMode : uint8_t { kStandard, kSynchronous, kBuffered };

class PersistentSend final : public PersistentRequest<Outbound> {
 public:
  PersistentSend(const Outbound& out, SendMode mode) : PersistentRequest(out), mode_(mode) {}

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
  Result(request, "request")
      .Set(UserRequest::Create(&out.comm, std::make_unique<PersistentSend>(out, kMode), true));
}

}  // namespace

void Recv_init(void* buf, Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
               MPI_Request* request) {
  const Inbound in(buf, count, datatype, source, tag, comm);
  Result(request, "request")
      .Set(UserRequest::Create(&in.comm, std::make_unique<PersistentReceive>(in), true));
}

}  // namespace ingot::mpi
