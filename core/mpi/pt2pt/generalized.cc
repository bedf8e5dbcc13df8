// Generalized requests, which the program itself completes.
#include "core/mpi/common/errors.h"
#include "core/mpi/common/requests.h"
#include "core/mpi/pt2pt/cleanup.h"

namespace ingot::mpi {
namespace {

struct GeneralizedRequest final : Operation {
  template <class Function, class... Arguments>
  void Call(const char* name, Function* function, Arguments... arguments) const {
    if (function == nullptr) return;
    // The request is the caller's alone, but for `complete`, which is passed by value.
    const LibraryLock::Released released;
    const int code = function(state, arguments...);
    if (code != MPI_SUCCESS)
      throw ErrorOn{{code, absl::StrCat("the request's ", name, " function failed")}};
  }

  bool done() override { return complete; }
  void Finish(MPI_Status* status) override {
    MPI_Status ignored{};
    SetEmptyStatus(status);
    Call("query", query, status != MPI_STATUS_IGNORE ? status : &ignored);
  }
  void Cancel() override { Call("cancel", cancel, complete ? 1 : 0); }
  void Close() override { Call("free", release); }
  bool Abandon() override { return abandoned = true; }

  MPI_Grequest_query_function* query = nullptr;
  MPI_Grequest_free_function* release = nullptr;
  MPI_Grequest_cancel_function* cancel = nullptr;
  void* state = nullptr;
  bool complete = false;
  bool abandoned = false;
};

void CountOutsideWork(int change) {
  if (Runtime* runtime = Runtime::Current()) runtime->deadlock_watch().outside_work += change;
}

}  // namespace

void Grequest_start(MPI_Grequest_query_function* query_fn, MPI_Grequest_free_function* free_fn,
                    MPI_Grequest_cancel_function* cancel_fn, void* extra_state,
                    MPI_Request* request) {
  auto made = std::make_unique<GeneralizedRequest>();
  std::tie(made->query, made->release, made->cancel, made->state) =
      std::tuple(query_fn, free_fn, cancel_fn, extra_state);
  Need(request, "request");
  CountOutsideWork(1);
  *request = UserRequest::Create(nullptr, std::move(made));
}

void Grequest_complete(MPI_Request request) {
  auto& own = OperationOf<GeneralizedRequest>(request, "generalised");
  if (!std::exchange(own.complete, true)) CountOutsideWork(-1);
  if (own.abandoned) Recycle(request);
}

}  // namespace ingot::mpi
