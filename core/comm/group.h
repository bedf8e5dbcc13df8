// An ordered set of processes, each known by its index in the PeerTable: for those of this job,
// that is their rank in it.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/ref.h"
#include "core/base/registry.h"
#include "mpi.h"

namespace ingot {

class Group : public Object, public Registered<Group> {
 public:
  static constexpr ObjectKind kObjectKind = ObjectKind::kGroup;

  // `own` is this process's rank in the job.
  Group(std::vector<int> job_ranks, int own);
  // `size` consecutive ranks, in constant memory.
  Group(int first, int size, int own);

  int size() const { return size_; }
  // MPI_UNDEFINED if this process is not a member.
  int rank() const { return rank_; }

  bool consecutive() const { return stride_ == 1; }
  int JobRank(int rank) const {
    if (stride_ == 1) [[likely]]
      return first_ + rank;
    return stride_ != 0 ? first_ + rank * stride_ : table_[rank];
  }
  std::vector<int> JobRanks() const;
  // The inverse of JobRank, or MPI_UNDEFINED.
  int Find(int job_rank) const;

  // MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
  int Compare(const Group& other) const;

  // Other ranks, in the same session.
  Ref<const Group> Sibling(std::vector<int> job_ranks) const {
    Ref<const Group> made = Make<const Group>(std::move(job_ranks), own_);
    made->session = session;
    return made;
  }

  // Which session it comes from, if any. It is compared, and never followed.
  mutable const Object* session = nullptr;

 private:
  int size_;
  int first_ = 0;
  int stride_ = 1;  // 0 with a table.
  int own_;
  int rank_ = MPI_UNDEFINED;
  std::vector<int> table_;  // Empty if the ranks are evenly spaced.
  mutable absl::flat_hash_map<int, int> inverse_;
};

}  // namespace ingot
