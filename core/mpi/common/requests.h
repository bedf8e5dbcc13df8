// What an MPI_Request points to, and what an MPI_Status holds.
#pragma once

#include <memory>
#include <optional>

#include "core/base/error.h"
#include "core/mpi/common/arguments.h"
#include "core/pt2pt/request.h"

namespace ingot::mpi {

// Statuses may be MPI_STATUS_IGNORE. Their MPI_ERROR field is left alone.
inline void SetStatus(MPI_Status* status, int source, int tag, int64_t bytes,
                      bool cancelled = false) {
  if (status == MPI_STATUS_IGNORE) return;
  status->MPI_SOURCE = source;
  status->MPI_TAG = tag;
  Store(status->MPI_internal, bytes);
  status->MPI_internal[2] = cancelled ? 1 : 0;
}
inline void SetEmptyStatus(MPI_Status* status) {
  SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
}
inline void SetNoProcessStatus(MPI_Status* status) {
  SetStatus(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

[[noreturn]] void FailTruncated(const Request& receive);

// Describes a receive that is done, and throws if it failed.
inline void FinishReceive(const Request& receive, MPI_Status* status) {
  SetStatus(status, receive.envelope.source, receive.envelope.tag,
            static_cast<int64_t>(receive.received()), receive.cancelled);
  receive.ThrowIfFailed();
  if (receive.truncated()) [[unlikely]]
    FailTruncated(receive);
}

inline void FinishSend(const Request& send, MPI_Status* status) {
  SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, send.cancelled);
  send.ThrowIfFailed();
}

// What a request does, if it is not a plain send or receive.
class Operation {
 public:
  virtual ~Operation() = default;

  // For a persistent request only.
  virtual void Start() {}
  virtual bool done() = 0;
  // Describes the outcome, and throws if it was a failure.
  virtual void Finish(MPI_Status* status) { SetEmptyStatus(status); }
  virtual void Cancel() { Fail(MPI_ERR_REQUEST, "this kind of request cannot be cancelled"); }
  // Called when the request is freed. It may throw.
  virtual void Close() {}
  // For when the request is freed before it is done. True if the operation will call Recycle.
  virtual bool Abandon() { return false; }
};

struct alignas(64) UserRequest {
  // Requests are recycled, so that a message costs no allocation.
  [[gnu::always_inline]] static UserRequest* New(Communicator* comm) {
    UserRequest* request =
        spare != nullptr ? std::exchange(spare, spare->next_spare) : new UserRequest;
    request->tag = kObjectKind;
    request->message.stage = Request::Stage::kDone;
    new (&request->comm) Ref<Communicator>(comm);  // A pooled request holds no reference.
    return request;
  }
  // A request for an operation that has started, unless it is persistent.
  static MPI_Request Create(Communicator* comm, std::unique_ptr<Operation> operation,
                            bool persistent = false);

  MPI_Request handle() { return reinterpret_cast<MPI_Request>(this); }
  ObjectKind object_kind() const { return tag; }
  bool done() const { return operation != nullptr ? operation->done() : message.done(); }
  // Whether a wait for it must return. A receive from any source stays pending after a failure.
  bool settled() const {
    return done() || (message.stage <= Request::Stage::kIndexed &&
                      message.from == Request::kAnyone && comm->worker.Stalls(comm->context));
  }

  static constexpr ObjectKind kObjectKind = ObjectKind::kRequest;
  static inline UserRequest* spare = nullptr;
  // The one request that all sends share that completed within their call.
  static UserRequest sent;

  UserRequest* next_spare = nullptr;
  ObjectKind tag = kObjectKind;  // At the same offset as in an Object.
  bool receiving = false;
  bool persistent = false;
  bool active = true;
  Request message;
  Ref<Communicator> comm;
  Ref<const Datatype> type;
  std::unique_ptr<Operation> operation;
  int number = 0;  // See handle_numbers.h.
};

template <class Kind>
Kind& OperationOf(MPI_Request handle, const char* kind) {
  const auto* request = FindObject<UserRequest>(handle);
  auto* operation = request != nullptr ? dynamic_cast<Kind*>(request->operation.get()) : nullptr;
  Require(operation != nullptr, MPI_ERR_REQUEST, "request is not ", kind);
  return *operation;
}

}  // namespace ingot::mpi
