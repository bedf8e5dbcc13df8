// Groups.
#include <vector>

#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

void CheckMember(const Group& group, int64_t rank) {
  Require(rank >= 0 && rank < group.size(), MPI_ERR_RANK, "rank ", rank, " is not in a group of ",
          group.size());
}

// The job's ranks of those members of `group` that are in `other`, or are not.
std::vector<int> Filter(const Group& group, const Group& other, bool inside) {
  std::vector<int> ranks = group.JobRanks();
  std::erase_if(ranks, [&](int rank) { return (other.Find(rank) != MPI_UNDEFINED) != inside; });
  return ranks;
}

void ReturnGroup(std::vector<int> job_ranks, const Group& like, MPI_Group* newgroup) {
  Result(newgroup, "newgroup").Set(NewGroup(like.Sibling(std::move(job_ranks))));
}

void Select(const Group& group, std::span<const int> ranks, bool include, MPI_Group* newgroup) {
  std::vector<bool> named(group.size());
  std::vector<int> chosen;
  for (const int rank : ranks) {
    CheckMember(group, rank);
    Require(!named[rank], MPI_ERR_RANK, "rank ", rank, " is named twice");
    named[rank] = true;
    if (include) chosen.push_back(group.JobRank(rank));
  }
  for (int rank = 0; !include && rank < group.size(); ++rank) {
    if (!named[rank]) chosen.push_back(group.JobRank(rank));
  }
  ReturnGroup(std::move(chosen), group, newgroup);
}

std::vector<int> Expand(const Group& group, int n, int ranges[][3]) {
  std::vector<int> ranks;
  for (const auto& [first, last, stride] : NeedArray(ranges, n, "ranges")) {
    Require(stride != 0 && (first == last || (first < last) == (stride > 0)), MPI_ERR_ARG,
            "the range from ", first, " to ", last, " cannot have stride ", stride);
    for (int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
      CheckMember(group, rank);
      ranks.push_back(static_cast<int>(rank));
    }
  }
  return ranks;
}

}  // namespace

void Group_size(MPI_Group group, int* size) { Need(size, "size") = GroupOf(group).size(); }

void Group_rank(MPI_Group group, int* rank) { Need(rank, "rank") = GroupOf(group).rank(); }

void Group_translate_ranks(MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
                           int ranks2[]) {
  const Group& from = GroupOf(group1, "group1");
  const Group& to = GroupOf(group2, "group2");
  auto out = NeedArray(ranks2, n, "ranks2").begin();
  for (const int rank : NeedArray(ranks1, n, "ranks1")) {
    if (rank != MPI_PROC_NULL) CheckMember(from, rank);
    *out++ = rank == MPI_PROC_NULL ? rank : to.Find(from.JobRank(rank));
  }
}

void Group_compare(MPI_Group group1, MPI_Group group2, int* result) {
  Need(result, "result") = GroupOf(group1, "group1").Compare(GroupOf(group2, "group2"));
}

void Group_union(MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  const Group& first = GroupOf(group1, "group1");
  const Group& second = GroupOf(group2, "group2");
  std::vector<int> ranks = first.JobRanks();
  for (const int rank : Filter(second, first, false)) ranks.push_back(rank);
  ReturnGroup(std::move(ranks), first.size() != 0 ? first : second, newgroup);
}

void Group_intersection(MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  const Group& first = GroupOf(group1, "group1");
  ReturnGroup(Filter(first, GroupOf(group2, "group2"), true), first, newgroup);
}

void Group_difference(MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  const Group& first = GroupOf(group1, "group1");
  ReturnGroup(Filter(first, GroupOf(group2, "group2"), false), first, newgroup);
}

void Group_incl(MPI_Group group, int n, const int ranks[], MPI_Group* newgroup) {
  Select(GroupOf(group), NeedArray(ranks, n, "ranks"), true, newgroup);
}

void Group_excl(MPI_Group group, int n, const int ranks[], MPI_Group* newgroup) {
  Select(GroupOf(group), NeedArray(ranks, n, "ranks"), false, newgroup);
}

void Group_range_incl(MPI_Group group, int n, int ranges[][3], MPI_Group* newgroup) {
  Select(GroupOf(group), Expand(GroupOf(group), n, ranges), true, newgroup);
}

void Group_range_excl(MPI_Group group, int n, int ranges[][3], MPI_Group* newgroup) {
  Select(GroupOf(group), Expand(GroupOf(group), n, ranges), false, newgroup);
}

void Group_free(MPI_Group* group) {
  if (Need(group, "group") != MPI_GROUP_EMPTY) GroupOf(*group).Release();
  *group = MPI_GROUP_NULL;
}

}  // namespace ingot::mpi
