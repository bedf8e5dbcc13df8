// One-sided operations, and their synchronisation.
#include "core/mpi/common/errors.h"
#include "core/mpi/common/requests.h"
#include "core/mpi/rma/quick.h"
#include "core/mpi/rma/windows.h"

namespace ingot::mpi {
namespace {

using rma::Opcode;

constexpr BufferNames kOrigin{"origin_addr", "origin_count", "origin_datatype"};
constexpr BufferNames kResult{"result_addr", "result_count", "result_datatype"};

// An operation's four target_ arguments.
struct TargetArguments {
  int rank;
  MPI_Aint displacement;
  int64_t count;
  MPI_Datatype type;
};

struct Described {
  rma::Operation operation;
  TargetArguments target;
};

class RmaRequest final : public Operation {
 public:
  explicit RmaRequest(MPI_Win win) : win_(win) {}

  bool done() override { return outcome->done; }
  void Finish(MPI_Status* status) override {
    SetEmptyStatus(status);
    if (outcome->failure != Failure::kNone)
      throw ErrorOn{Recall(outcome->failure), {}, ErrorObject{.win = win_}};
  }

  std::shared_ptr<rma::LocalCompletion> outcome = std::make_shared<rma::LocalCompletion>();

 private:
  MPI_Win win_;
};

void CheckAccumulate(rma::Operation& operation) {
  const Datatype& type = *operation.target.type;
  if (operation.target.bytes() == 0) return;
  operation.basic = type.basic;
  Require(type.basic != nullptr, MPI_ERR_TYPE,
          "target_datatype must be made of one predefined type");
  for (const Buffer* other : {&operation.origin, &operation.result}) {
    // Programs mix names of one C type, such as MPI_LONG and MPI_INT64_T, and signs.
    const Datatype* basic =
        other->type != nullptr && other->bytes() != 0 ? other->type->basic : nullptr;
    Require(basic == nullptr || basic == type.basic || basic->family == Family::kByte ||
                basic->family == Family::kOpaque || operation.op == MPI_REPLACE ||
                operation.op == MPI_NO_OP ||
                (basic->family == type.basic->family && basic->size() == type.basic->size()) ||
                type.basic->family == Family::kPair || type.basic->family == Family::kComplex,
            MPI_ERR_TYPE, "the origin and the target must be made of the same predefined type");
  }
  if (operation.op == MPI_REPLACE ||
      (operation.op == MPI_NO_OP && operation.opcode == Opcode::kFetch))
    return;
  operation.kernel = ReductionOf(operation.op, type).kernel;
  Require(operation.kernel != nullptr, MPI_ERR_OP, "op must be predefined");
}

void Perform(Described described, MPI_Win win,
             const std::shared_ptr<rma::LocalCompletion>& outcome = nullptr) {
  auto& [operation, target] = described;
  Window& window = WindowOf(win);
  const Datatype& type =
      TypeOf(target.count == 0 && target.type == MPI_DATATYPE_NULL ? MPI_BYTE : target.type,
             "target_datatype");
  const int64_t bytes = CheckedProduct(CheckCount(target.count, "target_count"), type.size());
  Require(type.committed, MPI_ERR_TYPE,
          "target_datatype is not committed; call MPI_Type_commit first");
  operation.target.count = target.count;
  operation.target.type = &type;
  if (operation.opcode == Opcode::kAccumulate || operation.opcode == Opcode::kFetch)
    CheckAccumulate(operation);
  if (target.rank == MPI_PROC_NULL) return;
  CheckRank(*window.comm, target.rank, "target_rank");
  Require(target.displacement >= 0 || window.flavor == MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_DISP,
          "target_disp is ", target.displacement, ", and must not be negative");
  if (operation.opcode != Opcode::kSwap && rma::Sends(operation.opcode, operation.op)) {
    // A fetch carries one length for the operand and the result, so the two must be equal.
    const int64_t sent = operation.origin.bytes();
    Require(operation.opcode == Opcode::kFetch ? sent == bytes : sent <= bytes, MPI_ERR_TRUNCATE,
            "the origin has ", sent, " bytes, and the target ", bytes);
  }
  if (rma::Returns(operation.opcode))
    Require(bytes <= operation.result.bytes(), MPI_ERR_TRUNCATE, "the target has ", bytes,
            " bytes, but there is room for only ", operation.result.bytes());
  Require(outcome == nullptr || window.InPassiveEpoch(target.rank), MPI_ERR_RMA_SYNC,
          "a request-based call needs MPI_Win_lock or MPI_Win_lock_all");
  operation.target.address = reinterpret_cast<std::byte*>(
      CheckedProduct(target.displacement, window.PartOf(target.rank).unit));
  window.Access(target.rank, operation, outcome);
}

// Makes a call and its request-based twin from a function that describes the operation.
template <auto kDescribe>
struct RmaForms;

template <class... Parameters, Described (*kDescribe)(Parameters...)>
struct RmaForms<kDescribe> {
  [[gnu::flatten]] static void Plain(Parameters... arguments, MPI_Win win) {
    Perform(kDescribe(arguments...), win);
  }
  static void WithRequest(Parameters... arguments, MPI_Win win, MPI_Request* request) {
    auto pending = std::make_unique<RmaRequest>(win);
    Need(request, "request");
    Perform(kDescribe(arguments...), win, pending->outcome);
    *request = UserRequest::Create(nullptr, std::move(pending));
  }
};

int CheckAssertion(int assertion, int valid) {
  Require((assertion & ~valid) == 0, MPI_ERR_ASSERT, "assert is ", assertion,
          ", which has a flag that this call does not take");
  return assertion;
}

// Checks the rank, and returns false for MPI_PROC_NULL.
bool IsTarget(const Window& window, int rank) {
  if (rank != MPI_PROC_NULL) CheckRank(*window.comm, rank, "rank");
  return rank != MPI_PROC_NULL;
}

}  // namespace

Described PlanPut(const void* origin_addr, Count origin_count, MPI_Datatype origin_datatype,
                  int target_rank, MPI_Aint target_disp, Count target_count,
                  MPI_Datatype target_datatype) {
  return {{.opcode = Opcode::kPut,
           .origin = BufferOf(origin_addr, origin_count, origin_datatype, kOrigin)},
          {target_rank, target_disp, target_count, target_datatype}};
}

Described PlanGet(void* origin_addr, Count origin_count, MPI_Datatype origin_datatype,
                  int target_rank, MPI_Aint target_disp, Count target_count,
                  MPI_Datatype target_datatype) {
  return {{.opcode = Opcode::kGet,
           .result = BufferOf(origin_addr, origin_count, origin_datatype, kOrigin)},
          {target_rank, target_disp, target_count, target_datatype}};
}

Described Accumulate(const void* origin_addr, Count origin_count, MPI_Datatype origin_datatype,
                     int target_rank, MPI_Aint target_disp, Count target_count,
                     MPI_Datatype target_datatype, MPI_Op op) {
  return {{.opcode = Opcode::kAccumulate,
           .op = op,
           .origin = BufferOf(origin_addr, origin_count, origin_datatype, kOrigin)},
          {target_rank, target_disp, target_count, target_datatype}};
}

Described Get_accumulate(const void* origin_addr, Count origin_count, MPI_Datatype origin_datatype,
                         void* result_addr, Count result_count, MPI_Datatype result_datatype,
                         int target_rank, MPI_Aint target_disp, Count target_count,
                         MPI_Datatype target_datatype, MPI_Op op) {
  return {
      {.opcode = Opcode::kFetch,
       .op = op,
       .origin = op == MPI_NO_OP ? Buffer::OfBytes(nullptr, 0)
                                 : BufferOf(origin_addr, origin_count, origin_datatype, kOrigin),
       .result = BufferOf(result_addr, result_count, result_datatype, kResult)},
      {target_rank, target_disp, target_count, target_datatype}};
}

void Fetch_and_op(const void* origin_addr, void* result_addr, MPI_Datatype datatype,
                  int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win) {
  RmaForms<Get_accumulate>::Plain(origin_addr, 1, datatype, result_addr, 1, datatype, target_rank,
                                  target_disp, 1, datatype, op, win);
}

void Compare_and_swap(const void* origin_addr, const void* compare_addr, void* result_addr,
                      MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win) {
  const Datatype& given = TypeOf(datatype);
  const Datatype& type = given.permanent ? *given.basic : given;
  Require(type.family == Family::kInteger || type.family == Family::kLogical ||
              type.family == Family::kByte,
          MPI_ERR_TYPE, "datatype must be a predefined integer, logical or byte");
  std::byte both[32];
  Copy(BufferOf(origin_addr, 1, datatype, kOrigin), Buffer::OfBytes(both, type.size()));
  Copy(BufferOf(compare_addr, 1, datatype, {"compare_addr", "count", "datatype"}),
       Buffer::OfBytes(both + type.size(), type.size()));
  Perform({{.opcode = Opcode::kSwap,
            .origin = Buffer::OfBytes(both, 2 * type.size()),
            .result = BufferOf(result_addr, 1, datatype, kResult)},
           {target_rank, target_disp, 1, datatype}},
          win);
}

void Win_fence(int assertion, MPI_Win win) {
  WindowOf(win).Fence(CheckAssertion(
      assertion, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED));
}

void Win_post(MPI_Group group, int assertion, MPI_Win win) {
  CheckAssertion(assertion, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
  WindowOf(win).Post(GroupOf(group));
}

void Win_start(MPI_Group group, int assertion, MPI_Win win) {
  CheckAssertion(assertion, MPI_MODE_NOCHECK);
  WindowOf(win).Start(GroupOf(group));
}

void Win_complete(MPI_Win win) { WindowOf(win).Complete(); }

void Win_wait(MPI_Win win) { WindowOf(win).EndExposure(true); }

void Win_test(MPI_Win win, int* flag) {
  Need(flag, "flag");
  *flag = WindowOf(win).EndExposure(false);
}

void Win_lock(int lock_type, int rank, int assertion, MPI_Win win) {
  Require(lock_type == MPI_LOCK_SHARED || lock_type == MPI_LOCK_EXCLUSIVE, MPI_ERR_LOCKTYPE,
          "lock_type is ", lock_type, ", not MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE");
  CheckAssertion(assertion, MPI_MODE_NOCHECK);
  if (IsTarget(WindowOf(win), rank))
    WindowOf(win).Lock(rank, lock_type == MPI_LOCK_EXCLUSIVE, assertion);
}

void Win_unlock(int rank, MPI_Win win) {
  if (IsTarget(WindowOf(win), rank)) WindowOf(win).Unlock(rank);
}

void Win_lock_all(int assertion, MPI_Win win) {
  WindowOf(win).LockAll(CheckAssertion(assertion, MPI_MODE_NOCHECK));
}

void Win_unlock_all(MPI_Win win) { WindowOf(win).UnlockAll(); }

void Win_flush(int rank, MPI_Win win) {
  if (IsTarget(WindowOf(win), rank)) WindowOf(win).Flush(rank, true);
}

void Win_flush_local(int rank, MPI_Win win) {
  if (IsTarget(WindowOf(win), rank)) WindowOf(win).Flush(rank, false);
}

void Win_flush_all(MPI_Win win) { WindowOf(win).Flush(std::nullopt, true); }

void Win_flush_local_all(MPI_Win win) { WindowOf(win).Flush(std::nullopt, false); }

void Win_sync(MPI_Win win) { WindowOf(win).Sync(); }

}  // namespace ingot::mpi
