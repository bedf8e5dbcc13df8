// Memory that a group of ranks has set aside for one-sided access, and the epochs on it.
#pragma once

#include <cstdint>
#include <optional>

#include "core/base/annotations.h"
#include "core/window/node_memory.h"
#include "core/window/origin.h"
#include "core/window/target.h"

namespace ingot {

class Window : public Object {
 public:
  static constexpr ObjectKind kObjectKind = ObjectKind::kWindow;

  // What each rank has put in.
  struct Part {
    int64_t size;
    int64_t unit;
    int64_t alignment = 1;  // Of memory that the window allocates, unless it is back to back.
    int64_t padding = 0;    // From its segment's start to its base.
    uint64_t address = 0;   // Of memory that the program gave, if it is the host's.
  };

  // Collective. `base` matters only for MPI_WIN_FLAVOR_CREATE, and `back_to_back` for _SHARED.
  Window(Communicator& over, int flavor, void* base, Part own, bool back_to_back = false);
  // Collective: after it, no rank can still be using this one's memory.
  void Close();

  const Part& PartOf(int rank) const { return parts_[rank]; }
  // Null unless this process can load from and store to that rank's part.
  std::byte* MappedAt(int rank) const;
  std::map<uintptr_t, int64_t>& attached() { return target_->attached; }

  // Starts an operation on a rank, within an epoch, and may change it. `outcome` may be null.
  inline void Access(int rank, rma::Operation& operation,
                     const std::shared_ptr<rma::LocalCompletion>& outcome);

  struct Mapped {
    std::byte* address;
    rma::Locks* locks;
  };
  // Where Access would find those bytes, if it would load and store them itself. Else null.
  Mapped Reach(int rank, int64_t displacement, size_t bytes) const {
    const Remote* target = KnownRemote(rank);
    int64_t offset = 0;
    if (target == nullptr || !target->on_host || !InEpoch(*target) ||
        __builtin_mul_overflow(displacement, parts_[rank].unit, &offset) || offset < 0 ||
        offset > parts_[rank].size - static_cast<int64_t>(bytes))
      return {};
    return {target->mapped + offset, target->locks};
  }
  // Flush for one rank, if that takes no more than a fence.
  bool TryFlush(int rank) const {
    const Remote* target = KnownRemote(rank);
    if (!all_mapped_ || target == nullptr ||
        (target->hold == Remote::Hold::kNone && !all_locked_) || !comm->worker.SkipsPoll())
      return false;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return true;
  }

  // epochs.cc. Assertions are MPI's.
  void Fence(int assertion);
  void Post(const Group& origins);
  void Start(const Group& targets);
  void Complete();
  // Whether the epoch that Post began has ended; with `wait`, it always has.
  bool EndExposure(bool wait);
  void Lock(int rank, bool exclusive, int assertion);
  void Unlock(int rank);
  void LockAll(int assertion);
  void UnlockAll();
  // For one rank, or for all. Unless `remotely`, only the origin's buffers are free afterwards.
  void Flush(std::optional<int> rank, bool remotely) {
    Require(rank ? InPassiveEpoch(*rank) : all_locked_ || locks_held_ != 0, MPI_ERR_RMA_SYNC,
            "no lock is held; call MPI_Win_lock or MPI_Win_lock_all first");
    if (!all_mapped_) return FlushRemotes(rank, remotely);
    remotely ? Sync() : comm->worker.PollNowAndThen();
  }
  // A program may spin on its window with this and the flushes, while others need this rank's help.
  void Sync() const {
    // Orders this rank's loads and stores against those of the others that map the memory.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    all_mapped_ ? comm->worker.PollNowAndThen() : comm->worker.Poll();
  }
  bool InPassiveEpoch(int rank) {
    return all_locked_ || RemoteOf(rank).hold != Remote::Hold::kNone;
  }

  Ref<Communicator> comm;
  // The program is given pointers to these.
  int flavor;
  int model = MPI_WIN_UNIFIED;
  void* base;
  MPI_Aint size;
  int displacement_unit;
  Annotations annotations;

 private:
  struct Remote {
    enum class Hold : uint8_t { kNone, kUnchecked, kAsked, kShared, kExclusive };

    int rank = 0;
    rma::Locks* locks = nullptr;  // If it is a neighbour.
    std::byte* mapped = nullptr;
    bool on_host = false;  // `mapped` is host memory, and has all of its part.
    std::optional<rma::Origin> origin;
    Hold hold = Hold::kNone;
    bool started = false;  // It is in the group of MPI_Win_start.
  };

  const Remote* KnownRemote(int rank) const {
    return static_cast<size_t>(rank) < remotes_.size() ? remotes_[rank].get() : nullptr;
  }
  Remote& RemoteOf(int rank) {
    return remotes_[rank] != nullptr ? *remotes_[rank] : NewRemote(rank);
  }
  Remote& NewRemote(int rank);
  bool InEpoch(const Remote& target) const {
    return target.hold != Remote::Hold::kNone || fenced_ || all_locked_ || target.started;
  }
  void FlushRemotes(std::optional<int> rank, bool remotely);
  void Acquire(Remote& target, bool exclusive);
  void Synchronise(std::span<Remote* const> targets, bool remotely, bool unlocking);
  // A copy, as other threads may add to them.
  std::vector<Remote*> KnownRemotes() const { return known_; }
  std::vector<int> RanksOf(const Group& group) const;
  std::vector<Request> Expect(std::span<const int> ranks, rma::Signal signal);

  std::vector<Part> parts_;
  Ref<const Group> neighbours_;
  std::optional<rma::NodeMemory> memory_;
  std::optional<rma::Target> target_;
  std::vector<std::unique_ptr<Remote>> remotes_;
  std::vector<Remote*> known_;
  bool all_mapped_ = false;  // Every rank maps every part, so none sends active messages.

  bool fenced_ = false;
  int locks_held_ = 0;
  std::optional<int> all_locked_;  // With its assertion.
  std::optional<std::vector<int>> started_;
  std::optional<std::vector<Request>> exposed_;
};

inline void Window::Access(int rank, rma::Operation& operation,
                           const std::shared_ptr<rma::LocalCompletion>& outcome) {
  Remote& target = RemoteOf(rank);
  Require(InEpoch(target), MPI_ERR_RMA_SYNC, "no epoch is open on rank ", rank,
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
  if (target.origin)
    return target.origin->Start(operation, outcome, locks_held_ != 0 || all_locked_);
  if (rank == comm->rank) {
    buffer = target_->Locate({buffer.address, buffer.count, buffer.type});
  } else {
    buffer.address = target.mapped + offset;
  }
  rma::Apply(operation, *target.locks);
  // Its request is done already, so this is the one chance for a program that spins on a flag.
  if (outcome != nullptr) comm->worker.Poll();
}

}  // namespace ingot
