#include "core/window/window.h"

#include "core/collective/construct.h"
#include "core/collective/values.h"

namespace ingot {

Window::Window(Communicator& over, int flavor, void* given, Part own, bool back_to_back)
    : Object(kObjectKind),
      comm(collective::Duplicate(over)),
      flavor(flavor),
      base(given),
      size(own.size),
      displacement_unit(static_cast<int>(own.unit)),
      parts_(collective::Collect(*comm, own)) {
  Worker& worker = comm->worker;
  // A job that does without the shared-memory transport shares only what it asks to.
  const bool shared = flavor == MPI_WIN_FLAVOR_SHARED;
  const Ref<Communicator> node = collective::Split(
      *comm, shared || worker.UsesSharedMemory() ? worker.job().NodeColor() : comm->rank, 0);
  Require(!shared || node->size == comm->size, MPI_ERR_RMA_SHARED,
          "comm spans several nodes; split it with MPI_Comm_split_type and MPI_COMM_TYPE_SHARED");
  neighbours_ = node->group;
  const bool allocates = shared || flavor == MPI_WIN_FLAVOR_ALLOCATE;
  // A segment starts on a page, which is all that most programs ask for.
  const bool pads = allocates && !back_to_back && std::ranges::any_of(parts_, [](const Part& part) {
                      return part.alignment > 4096;
                    });
  const int64_t bytes = allocates ? CheckedSum(own.size, pads ? own.alignment : 0) : 0;
  collective::Together(*comm, [&] { memory_.emplace(*node, bytes, back_to_back); });
  if (pads) {
    own.padding = static_cast<int64_t>(
        -reinterpret_cast<uintptr_t>(memory_->SegmentOf(node->rank)) % own.alignment);
    parts_ = collective::Collect(*comm, own);
  }
  if (allocates) base = memory_->SegmentOf(node->rank) + own.padding;
  target_.emplace(*comm, memory_->LocksOf(node->rank), static_cast<std::byte*>(base), size,
                  flavor == MPI_WIN_FLAVOR_DYNAMIC);
  all_mapped_ = comm->size == 1 || (allocates && node->size == comm->size);
  if (!all_mapped_) target_->Open();
}

void Window::Close() {
  Require(locks_held_ == 0 && !all_locked_ && !started_ && !exposed_, MPI_ERR_RMA_SYNC,
          "an epoch is still open; end it first");
  Failure failure = Failure::kNone;
  Attempt(failure, [&] { Synchronise(KnownRemotes(), true, false); });
  collective::Barrier(*comm);
  target_->Close();
  ThrowIf(failure);
}

std::byte* Window::MappedAt(int rank) const {
  if (rank == comm->rank) return static_cast<std::byte*>(base);
  const int neighbour = neighbours_->Find(comm->group->JobRank(rank));
  const bool allocated = flavor == MPI_WIN_FLAVOR_SHARED || flavor == MPI_WIN_FLAVOR_ALLOCATE;
  return allocated && neighbour != MPI_UNDEFINED
             ? memory_->SegmentOf(neighbour) + parts_[rank].padding
             : nullptr;
}

Window::Remote& Window::FindRemote(int rank) {
  const auto [entry, is_new] = remotes_.try_emplace(rank);
  Remote& target = entry->second;
  if (!is_new) return target;
  if (const int neighbour = neighbours_->Find(comm->group->JobRank(rank));
      neighbour != MPI_UNDEFINED)
    target.locks = &memory_->LocksOf(neighbour);
  target.mapped = MappedAt(rank);
  if (target.mapped == nullptr && rank != comm->rank)
    target.origin.emplace(*comm, rank, flavor != MPI_WIN_FLAVOR_DYNAMIC);
  return target;
}

void Window::Access(int rank, rma::Operation& operation,
                    const std::shared_ptr<rma::LocalCompletion>& outcome) {
  Remote& target = RemoteOf(rank);
  Require(fenced_ || all_locked_ || target.started || target.hold != Remote::Hold::kNone,
          MPI_ERR_RMA_SYNC, "no epoch is open on rank ", rank,
          "; call MPI_Win_lock, MPI_Win_fence or MPI_Win_start first");
  Buffer& buffer = operation.target;
  if ((rma::Returns(operation.opcode) ? buffer : operation.origin).bytes() == 0) return;
  const auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(buffer.address));
  if (flavor != MPI_WIN_FLAVOR_DYNAMIC) {
    const auto [low, high] = SpanOf(buffer.count, *buffer.type, offset);
    rma::CheckRange(low, high, parts_[rank].size, rank);
  }
  // MPI_Win_lock_all has left it for now to reach a rank on another node.
  if (all_locked_ && (*all_locked_ & MPI_MODE_NOCHECK) == 0 && target.hold != Remote::Hold::kShared)
    Acquire(target, false);
  if (target.origin) return target.origin->Start(operation, outcome);
  if (rank == comm->rank) {
    buffer = target_->Locate(buffer);
  } else {
    buffer.address = target.mapped + offset;
  }
  rma::Apply(operation, *target.locks);
  // Its request is done already, so this is the one chance for a program that spins on a flag.
  if (outcome != nullptr) comm->worker.Poll();
}

}  // namespace ingot
