#include "core/window/window.h"

#include <unistd.h>

#include "core/collective/construct.h"
#include "core/collective/values.h"

namespace ingot {

Window::Window(Communicator& over, int flavor, void* given, Part own, bool back_to_back)
    : Object(kObjectKind),
      comm(collective::Duplicate(over)),
      flavor(flavor),
      base(given),
      size(own.size),
      displacement_unit(static_cast<int>(own.unit)) {
  if (flavor == MPI_WIN_FLAVOR_CREATE && !Buffer::Of(given, size, Predefined(MPI_BYTE)).on_device())
    own.address = reinterpret_cast<uintptr_t>(given);
  parts_ = collective::Collect(*comm, own);
  remotes_.resize(comm->size);
  Worker& worker = comm->worker;
  if (worker.job().tolerates_faults) rma::Accumulating::own_mark = getpid();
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

Window::Remote& Window::NewRemote(int rank) {
  Remote& target = *known_.emplace_back((remotes_[rank] = std::make_unique<Remote>()).get());
  target.rank = rank;
  if (const int neighbour = neighbours_->Find(comm->group->JobRank(rank));
      neighbour != MPI_UNDEFINED)
    target.locks = &memory_->LocksOf(neighbour);
  target.mapped = MappedAt(rank);
  target.on_host =
      target.mapped != nullptr && (flavor != MPI_WIN_FLAVOR_CREATE || parts_[rank].address != 0);
  if (target.mapped == nullptr && rank != comm->rank)
    target.origin.emplace(*comm, rank, parts_[rank].address, flavor != MPI_WIN_FLAVOR_DYNAMIC);
  return target;
}

}  // namespace ingot
