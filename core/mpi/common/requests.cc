#include "core/mpi/common/requests.h"

namespace ingot::mpi {

UserRequest UserRequest::sent;

MPI_Request UserRequest::Create(Communicator* comm, std::unique_ptr<Operation> operation,
                                bool persistent) {
  UserRequest* request = New(comm);
  request->operation = std::move(operation);
  request->persistent = persistent;
  request->active = !persistent;
  return request->handle();
}

void FailTruncated(const Request& receive) {
  Fail(MPI_ERR_TRUNCATE, "the message from source ", receive.envelope.source, " with tag ",
       receive.envelope.tag, " has ", receive.total, " bytes, but count leaves room for only ",
       receive.buffer.bytes());
}

}  // namespace ingot::mpi
