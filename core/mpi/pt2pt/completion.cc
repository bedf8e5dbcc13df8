// Completing, starting, cancelling and freeing requests.
#include <algorithm>
#include <vector>

#include "core/mpi/common/errors.h"
#include "core/mpi/common/requests.h"
#include "core/mpi/pt2pt/cleanup.h"

namespace ingot::mpi {

namespace {

using Handles = std::span<MPI_Request>;

[[gnu::always_inline]] inline UserRequest& RequestOf(MPI_Request handle) {
  auto* request = FindObject<UserRequest>(handle);
  Require(request != nullptr, MPI_ERR_REQUEST,
          handle == MPI_REQUEST_NULL ? "request is MPI_REQUEST_NULL" : "request is not a request");
  return *request;
}

// Null for a request that is null or inactive.
[[gnu::always_inline]] inline UserRequest* Active(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) return nullptr;
  UserRequest& request = RequestOf(handle);
  return request.active ? &request : nullptr;
}

[[gnu::always_inline]] inline bool IsComplete(MPI_Request handle) {
  const UserRequest* request = Active(handle);
  return request == nullptr || request->settled();
}

// The request must hold no reference to a datatype.
[[gnu::always_inline]] inline void ReturnToPool(UserRequest& request) {
  request.tag = ObjectKind::kFreed;
  request.comm = {};
  request.next_spare = std::exchange(UserRequest::spare, &request);
}

[[gnu::always_inline]] inline void Recycle(UserRequest& request) {
  if (&request == &UserRequest::sent) return;
  request.type = {};
  ReturnToPool(request);
  if (request.operation == nullptr) return;
  request.persistent = false;
  request.active = true;
  std::exchange(request.operation, nullptr)->Close();
}

[[gnu::always_inline]] inline void FillStatus(UserRequest& request, MPI_Status* status) {
  if (request.operation != nullptr) return request.operation->Finish(status);
  if (request.receiving) return FinishReceive(request.message, status);
  FinishSend(request.message, status);
}

[[gnu::always_inline]] inline void Retire(UserRequest& request, MPI_Request& handle) {
  request.active = !request.persistent;
  if (request.persistent) return;
  handle = MPI_REQUEST_NULL;
  Recycle(request);
}

[[noreturn, gnu::cold]] void FailRequest(UserRequest& request, MPI_Request& handle, bool keep) {
  ErrorOn error = Caught();
  if (!error.other) error.comm = request.comm;
  if (!keep) Retire(request, handle);
  throw ErrorOn(error);
}

[[noreturn, gnu::cold]] void FailPending(const UserRequest& request) {
  throw ErrorOn{
      {MPIX_ERR_PROC_FAILED_PENDING,
       "a rank that might have sent has failed; call MPIX_Comm_ack_failed, and wait again"},
      request.comm};
}

// Fills the status of a complete request, and frees or deactivates it unless `keep` is set.
[[gnu::always_inline]] inline void FinishRequest(MPI_Request& handle, MPI_Status* status,
                                                 bool keep = false) {
  UserRequest* request = Active(handle);
  if (request == nullptr) {
    SetEmptyStatus(status);
    if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = MPI_SUCCESS;
    return;
  }
  if (request->operation == nullptr && !request->message.done()) [[unlikely]]
    FailPending(*request);
  try {
    FillStatus(*request, status);
  } catch (const Error&) {
    FailRequest(*request, handle, keep);
  }
  if (!keep) Retire(*request, handle);
}

// Finishes `count` requests, `handle_at(i)`, into consecutive statuses. One failure does not
// stop the others; then, and only then, every status gets its MPI_ERROR.
template <class HandleAt>
void FinishRequests(size_t count, HandleAt handle_at, MPI_Status* statuses, bool keep) {
  std::optional<ErrorOn> first;
  for (size_t i = 0; i < count; ++i) {
    MPI_Status* status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i];
    try {
      FinishRequest(handle_at(i), status, keep);
      if (first && status != MPI_STATUS_IGNORE) status->MPI_ERROR = MPI_SUCCESS;
    } catch (const ErrorOn& error) {
      for (size_t j = 0; !first && status != MPI_STATUS_IGNORE && j < i; ++j)
        statuses[j].MPI_ERROR = MPI_SUCCESS;
      if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = error.code;
      if (!first) first = error;
    }
  }
  if (first)
    throw ErrorOn{{MPI_ERR_IN_STATUS, first->message, first->thrown}, first->comm, first->other};
}

Handles HandlesOf(const MPI_Request* requests, int count) {
  return NeedArray(const_cast<MPI_Request*>(requests), CheckCount(count, "count"),
                   "array_of_requests");
}

// Whether some request is done, or none is active. `index` is MPI_UNDEFINED unless one is done.
bool FindDone(Handles handles, int* index) {
  bool any_active = false;
  *index = MPI_UNDEFINED;
  for (size_t i = 0; i < handles.size(); ++i) {
    const UserRequest* request = Active(handles[i]);
    if (request == nullptr) continue;
    any_active = true;
    if (!request->settled()) continue;
    *index = static_cast<int>(i);
    return true;
  }
  return !any_active;
}

enum class Mode : uint8_t { kWait, kTest, kGetStatus };

// The first request that is pending stands for all.
[[gnu::cold]] void ReportTestInVain(Handles handles) {
  const auto first = std::ranges::find_if_not(handles, [](auto each) { return IsComplete(each); });
  if (first == handles.end()) return;
  const UserRequest& request = RequestOf(*first);
  Observer::current->OnTestedInVain(request.operation != nullptr ? TheWorker().waiter().Awaited()
                                    : request.receiving          ? request.message.from
                                                                 : request.message.peer->rank);
}

template <class Ready>
bool Await(Mode mode, Handles handles, Ready ready) {
  if (Runtime* runtime = Runtime::Current()) runtime->worker().PollNowAndThen();
  if (ready()) return true;
  mode == Mode::kWait ? TheWorker().WaitUntil(ready) : TheWorker().Poll();
  if (ready()) return true;
  if (Observer::current != nullptr) ReportTestInVain(handles);
  return false;
}

bool One(Mode mode, MPI_Request& handle, MPI_Status* status) {
  const UserRequest* request = Active(handle);
  if (!Await(mode, {&handle, 1}, [&] { return request == nullptr || request->settled(); }))
    return false;
  FinishRequest(handle, status, mode == Mode::kGetStatus);
  return true;
}

[[gnu::noinline]] bool AwaitPlain(const UserRequest& request) {
  TheWorker().WaitUntil([&] { return request.settled(); });
  return request.message.done();
}

// Finishes successful sends and receives in order, and returns the requests from the first other.
Handles FinishPlainRequests(Handles handles) {
  size_t i = 0;
  for (; i < handles.size(); handles[i++] = MPI_REQUEST_NULL) {
    if (handles[i] == UserRequest::sent.handle()) continue;
    auto* request = FindObject<UserRequest>(handles[i]);
    if (request == nullptr) break;
    const Request& message = request->message;
    if (message.stage != Request::Stage::kReceivedWhole) [[unlikely]] {
      if (request->operation != nullptr) break;
      if (!message.done() && !AwaitPlain(*request)) break;
      if (message.failed() || (request->receiving && message.truncated())) break;
      request->type = {};
    }
    ReturnToPool(*request);
  }
  return handles.subspan(i);
}

[[gnu::noinline]] bool All(Mode mode, Handles handles, MPI_Status* statuses) {
  auto pending = handles.begin();
  if (!Await(mode, handles, [&] {
        return (pending = std::find_if_not(pending, handles.end(), [](MPI_Request each) {
                  return IsComplete(each);
                })) == handles.end();
      }))
    return false;
  FinishRequests(
      handles.size(), [&](size_t i) -> MPI_Request& { return handles[i]; }, statuses,
      mode == Mode::kGetStatus);
  return true;
}

bool Any(Mode mode, Handles handles, int* index, MPI_Status* status) {
  Need(index, "index");
  if (!Await(mode, handles, [&] { return FindDone(handles, index); })) return false;
  MPI_Request none = MPI_REQUEST_NULL;
  FinishRequest(*index == MPI_UNDEFINED ? none : handles[*index], status, mode == Mode::kGetStatus);
  return true;
}

void Some(Mode mode, Handles handles, int* outcount, int* indices, MPI_Status* statuses) {
  Need(outcount, "outcount") = 0;
  NeedArray(indices, std::ssize(handles), "array_of_indices");
  int first = 0;
  if (!Await(mode, handles, [&] { return FindDone(handles, &first); })) return;
  if (first == MPI_UNDEFINED) {
    *outcount = MPI_UNDEFINED;
    return;
  }
  for (int i = first; i < std::ssize(handles); ++i) {
    if (Active(handles[i]) != nullptr && IsComplete(handles[i])) indices[(*outcount)++] = i;
  }
  FinishRequests(
      *outcount, [&](size_t i) -> MPI_Request& { return handles[indices[i]]; }, statuses,
      mode == Mode::kGetStatus);
}

// Requests that the program freed before they were done.
std::vector<UserRequest*>& Orphans() {
  static auto* orphans = new std::vector<UserRequest*>;
  return *orphans;
}

void SweepOrphans() {
  // Sweeping only when their number has doubled keeps the cost of each constant.
  static size_t next_sweep = 0;
  if (Orphans().size() < next_sweep) return;
  for (UserRequest* orphan : std::exchange(Orphans(), {})) {
    orphan->done() ? Recycle(*orphan) : Orphans().push_back(orphan);
  }
  next_sweep = 2 * Orphans().size();
}

}  // namespace

void Recycle(MPI_Request request) { Recycle(RequestOf(request)); }

void DiscardFreedRequests() {
  for (UserRequest* orphan : std::exchange(Orphans(), {})) Recycle(*orphan);
}

void Wait(MPI_Request* request, MPI_Status* status) {
  One(Mode::kWait, Need(request, "request"), status);
}

void Test(MPI_Request* request, int* flag, MPI_Status* status) {
  Need(flag, "flag") = 1;  // It stays so if the request is done, but has failed.
  *flag = One(Mode::kTest, Need(request, "request"), status);
}

void Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
  Need(flag, "flag") = 1;
  *flag = One(Mode::kGetStatus, request, status);
}

[[gnu::flatten]] void Waitall(int count, MPI_Request requests[], MPI_Status* statuses) {
  Handles handles = HandlesOf(requests, count);
  if (statuses == MPI_STATUSES_IGNORE) handles = FinishPlainRequests(handles);
  if (!handles.empty()) All(Mode::kWait, handles, statuses);
}

void Testall(int count, MPI_Request requests[], int* flag, MPI_Status* statuses) {
  Need(flag, "flag") = 1;
  *flag = All(Mode::kTest, HandlesOf(requests, count), statuses);
}

void Request_get_status_all(int count, const MPI_Request requests[], int* flag,
                            MPI_Status* statuses) {
  Need(flag, "flag") = 1;
  *flag = All(Mode::kGetStatus, HandlesOf(requests, count), statuses);
}

void Waitany(int count, MPI_Request requests[], int* index, MPI_Status* status) {
  Any(Mode::kWait, HandlesOf(requests, count), index, status);
}

void Testany(int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status) {
  Need(flag, "flag") = 1;
  *flag = Any(Mode::kTest, HandlesOf(requests, count), index, status);
}

void Request_get_status_any(int count, const MPI_Request requests[], int* index, int* flag,
                            MPI_Status* status) {
  Need(flag, "flag") = 1;
  *flag = Any(Mode::kGetStatus, HandlesOf(requests, count), index, status);
}

void Waitsome(int incount, MPI_Request requests[], int* outcount, int indices[],
              MPI_Status* statuses) {
  Some(Mode::kWait, HandlesOf(requests, incount), outcount, indices, statuses);
}

void Testsome(int incount, MPI_Request requests[], int* outcount, int indices[],
              MPI_Status* statuses) {
  Some(Mode::kTest, HandlesOf(requests, incount), outcount, indices, statuses);
}

void Request_get_status_some(int incount, const MPI_Request requests[], int* outcount,
                             int indices[], MPI_Status* statuses) {
  Some(Mode::kGetStatus, HandlesOf(requests, incount), outcount, indices, statuses);
}

void Start(MPI_Request* request) {
  UserRequest& own = RequestOf(Need(request, "request"));
  try {
    Require(own.persistent, MPI_ERR_REQUEST, "request is not persistent");
    Require(!own.active, MPI_ERR_REQUEST, "request is active already; complete it first");
    own.operation->Start();
  } catch (const Error& error) {
    throw ErrorOn{error, own.comm};
  }
  own.active = true;
}

void Startall(int count, MPI_Request requests[]) {
  for (MPI_Request& request : HandlesOf(requests, count)) Start(&request);
}

void Cancel(MPI_Request* request) {
  UserRequest& own = RequestOf(Need(request, "request"));
  if (own.active)
    own.operation != nullptr ? own.operation->Cancel() : TheWorker().Cancel(&own.message);
}

void Request_free(MPI_Request* request) {
  UserRequest& own = RequestOf(Need(request, "request"));
  *request = MPI_REQUEST_NULL;
  if (!own.active || own.done()) return Recycle(own);
  if (own.operation != nullptr && own.operation->Abandon()) return;
  Orphans().push_back(&own);
  SweepOrphans();
}

}  // namespace ingot::mpi
