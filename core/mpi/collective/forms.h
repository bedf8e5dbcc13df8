// Makes the blocking, non-blocking and persistent forms of a collective from one function,
// which checks the arguments that precede the communicator and plans a schedule.
#pragma once

#include "core/collective/immediate.h"
#include "core/mpi/common/arguments.h"
#include "core/mpi/common/requests.h"

namespace ingot::mpi {

class Scheduled final : public Operation {
 public:
  explicit Scheduled(Communicator& comm, uint8_t kind = Signature::kInternal)
      : borrowed(Schedule::Borrow(CollectiveCall(comm, kind))) {}

  // Wraps a planned schedule in a request, and starts it unless it is persistent.
  static MPI_Request Submit(std::unique_ptr<Scheduled> planned, bool persistent) {
    Communicator* comm = &planned->schedule.comm();
    planned->schedule.KeepArguments();
    planned->schedule.Number(persistent);
    if (!persistent) planned->Start();
    return UserRequest::Create(comm, std::move(planned), persistent);
  }

  void Start() override { schedule.Start(); }
  bool done() override { return schedule.done(); }
  void Finish(MPI_Status* status) override {
    SetEmptyStatus(status);
    schedule.ThrowIfFailed();
  }

  Schedule::Borrowed borrowed;
  Schedule& schedule = *borrowed;
};

template <auto kPlan, uint8_t kKind>
struct Forms;

template <class... Parameters, void (*kPlan)(Schedule&, Parameters...), uint8_t kKind>
struct Forms<kPlan, kKind> {
  [[gnu::noinline]] static void Blocking(Parameters... arguments, MPI_Comm comm) {
    Schedule::Run(CollectiveCall(CommOf(comm), kKind),
                  [&](Schedule& schedule) { kPlan(schedule, arguments...); });
  }
  static void Nonblocking(Parameters... arguments, MPI_Comm comm, MPI_Request* request) {
    Later(arguments..., comm, false, request);
  }
  static void Persistent(Parameters... arguments, MPI_Comm comm, MPI_Info info,
                         MPI_Request* request) {
    HintsOf(info);
    Later(arguments..., comm, true, request);
  }

 private:
  [[gnu::noinline]] static void Later(Parameters... arguments, MPI_Comm comm, bool persistent,
                                      MPI_Request* request) {
    auto planned = std::make_unique<Scheduled>(CommOf(comm), kKind);
    Need(request, "request");
    kPlan(planned->schedule, arguments...);
    *request = Scheduled::Submit(std::move(planned), persistent);
  }
};

// The blocking form of a collective that may need no schedule.
template <auto kPlan, uint8_t kKind>
struct ImmediateForm;

template <class... Parameters, void (*kPlan)(collective::BlockingCall&, Parameters...),
          uint8_t kKind>
struct ImmediateForm<kPlan, kKind> {
  [[gnu::flatten]] static void Blocking(Parameters... arguments, MPI_Comm comm) {
    collective::BlockingCall call(CommOf(comm), kKind);
    kPlan(call, arguments...);
  }
};

// What a rank does in a rooted collective. On an intercommunicator, both flags are false for the
// other ranks of the root's group.
struct Role {
  Role(CollectiveCall& call, int root) : Role(call.comm(), root) { call.SetRoot(root); }
  Role(const Communicator& comm, int root)
      : is_root(root == (comm.inter() ? MPI_ROOT : comm.rank)),
        takes_part(!comm.inter() || root >= 0) {
    if (!comm.inter() || (root != MPI_ROOT && root != MPI_PROC_NULL))
      CheckRank(comm, root, "root", MPI_ERR_ROOT);
  }

  bool is_root;
  bool takes_part;  // It sends or receives a block of its own.
};

inline bool InPlace(const CollectiveCall& call, const void* buffer) {
  return buffer == MPI_IN_PLACE && !call.comm().inter();
}

// For an argument that MPI ignores on this rank.
inline Buffer Ignored() { return Buffer::OfBytes(nullptr, 0); }

// A buffer of `blocks` blocks of `count` items.
inline Buffer WholeOf(const void* address, int64_t count, MPI_Datatype type, int64_t blocks,
                      const BufferNames& names) {
  return BufferOf(address, CheckedProduct(CheckCount(count, names.count), blocks), type, names);
}

// The blocks of a "v" buffer. Each is checked when it is asked for.
inline auto VariedBlocks(const void* address, Counts counts, Displacements displacements,
                         MPI_Datatype type, const BufferNames& names) {
  return [=](int i) {
    const Buffer block =
        BufferOf(address, counts[i], type, names).Slice(displacements[i], counts[i]);
    // The displacement may lead into other memory than `address` is in.
    return Buffer::Of(block.address, block.count, *block.type);
  };
}

// The blocks of a "w" buffer. The type of an empty one is not looked at.
inline auto TypedBlocks(const void* address, Counts counts, Numbers displacements,
                        const MPI_Datatype* types, const BufferNames& names) {
  return [=](int i) {
    if (counts[i] == 0) return Ignored();
    return BufferOf(Buffer::OfBytes(address, 0).At(displacements[i]), counts[i],
                    (&Need(types, names.type))[i], names);
  };
}

}  // namespace ingot::mpi
