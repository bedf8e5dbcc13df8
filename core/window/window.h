// Memory that a group of ranks has set aside for one-sided access, and the epochs on it.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/node_hash_map.h"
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
  void Access(int rank, rma::Operation& operation,
              const std::shared_ptr<rma::LocalCompletion>& outcome);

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
  void Flush(std::optional<int> rank, bool remotely);
  void Sync() const;
  bool InPassiveEpoch(int rank);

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

    rma::Locks* locks = nullptr;  // If it is a neighbour.
    std::byte* mapped = nullptr;
    std::optional<rma::Origin> origin;
    Hold hold = Hold::kNone;
    bool started = false;  // It is in the group of MPI_Win_start.
  };

  Remote& RemoteOf(int rank) {
    if (rank != recent_.first) recent_ = {rank, &FindRemote(rank)};
    return *recent_.second;
  }
  Remote& FindRemote(int rank);
  void Acquire(Remote& target, bool exclusive);
  void Synchronise(std::span<Remote* const> targets, bool remotely, bool unlocking);
  std::vector<Remote*> KnownRemotes();
  std::vector<int> RanksOf(const Group& group) const;
  std::vector<Request> Expect(std::span<const int> ranks, rma::Signal signal);

  std::vector<Part> parts_;
  Ref<const Group> neighbours_;
  std::optional<rma::NodeMemory> memory_;
  std::optional<rma::Target> target_;
  absl::node_hash_map<int, Remote> remotes_;
  std::pair<int, Remote*> recent_{-1, nullptr};
  bool all_mapped_ = false;  // Every rank maps every part, so none sends active messages.

  bool fenced_ = false;
  int locks_held_ = 0;
  std::optional<int> all_locked_;  // With its assertion.
  std::optional<std::vector<int>> started_;
  std::optional<std::vector<Request>> exposed_;
};

}  // namespace ingot
