#include "core/comm/group.h"

#include <algorithm>

namespace ingot {

Group::Group(std::vector<int> job_ranks, int own)
    : Object(kObjectKind), size_(static_cast<int>(job_ranks.size())), own_(own) {
  if (size_ > 0) first_ = job_ranks[0];
  if (size_ > 1) stride_ = job_ranks[1] - first_;
  if (const auto found = std::ranges::find(job_ranks, own); found != job_ranks.end()) {
    rank_ = static_cast<int>(found - job_ranks.begin());
  }
  if (std::ranges::adjacent_find(job_ranks, [&](int a, int b) { return b - a != stride_; }) !=
      job_ranks.end()) {
    table_ = std::move(job_ranks);
    stride_ = 0;
  }
}

Group::Group(int first, int size, int own)
    : Object(kObjectKind), size_(size), first_(first), own_(own) {
  rank_ = Find(own);
}

std::vector<int> Group::JobRanks() const {
  std::vector<int> ranks(size_);
  for (int i = 0; i < size_; ++i) ranks[i] = JobRank(i);
  return ranks;
}

int Group::Find(int job_rank) const {
  if (table_.empty()) {
    const int rank = (job_rank - first_) / stride_;
    return rank >= 0 && rank < size_ && JobRank(rank) == job_rank ? rank : MPI_UNDEFINED;
  }
  if (inverse_.empty()) {
    for (int i = 0; i < size_; ++i) inverse_[table_[i]] = i;
  }
  const auto found = inverse_.find(job_rank);
  return found == inverse_.end() ? MPI_UNDEFINED : found->second;
}

int Group::Compare(const Group& other) const {
  if (size_ != other.size_) return MPI_UNEQUAL;
  int verdict = MPI_IDENT;
  for (int i = 0; i < size_; ++i) {
    if (JobRank(i) == other.JobRank(i)) continue;
    if (other.Find(JobRank(i)) == MPI_UNDEFINED) return MPI_UNEQUAL;
    verdict = MPI_SIMILAR;
  }
  return verdict;
}

}  // namespace ingot
