// Steps that make communicators. Later steps check the model's members by the data that they send.
#include <algorithm>

#include "tests/random/program.h"

namespace random_programs {
namespace {

// Those of `members` that have this colour, in a random order that follows from `key`.
std::vector<int> Coloured(std::vector<int> members, uint64_t key, int colours, int colour) {
  std::erase_if(members, [&](int m) { return static_cast<int>(Hash(key, m) % colours) != colour; });
  std::ranges::stable_sort(members, {}, [&](int m) { return Hash(key, m, 0) % 4; });
  return members;
}

// The subgroup of the parent's local group that holds these members.
MPI_Group GroupOf(const Team& parent, std::vector<int> members) {
  for (int& member : members) member = IndexOf(parent.members, member);
  MPI_Group whole, part;
  MPI_Comm_group(parent.comm, &whole);
  MPI_Group_incl(whole, static_cast<int>(members.size()), members.data(), &part);
  MPI_Group_free(&whole);
  return part;
}

void Release(MPI_Group group) {
  if (group != MPI_GROUP_EMPTY) MPI_Group_free(&group);
}

}  // namespace

Team Program::Construct(Team& parent) {
  const int lot = common_.Below(10);
  Team team = lot < 1                        ? Duplicate(parent)
              : lot < 5                      ? Subset(parent)
              : parent.inter()               ? Merge(parent)
              : lot < 8 && parent.size() > 1 ? Bridge(parent)
                                             : Topology(parent);
  team.rank = IndexOf(team.members, job_.rank);
  Require((team.rank < 0) == (team.comm == MPI_COMM_NULL), "a communicator just for its members");
  if (team.rank < 0) return {};
  int rank, size, remote_size = 0;
  MPI_Comm_rank(team.comm, &rank);
  MPI_Comm_size(team.comm, &size);
  if (team.inter()) MPI_Comm_remote_size(team.comm, &remote_size);
  Require(rank == team.rank && size == team.size() && remote_size == std::ssize(team.remote),
          "the model's rank and sizes");
  return team;
}

Team Program::Duplicate(Team& parent) {
  Begin("dup");
  Team team = parent;
  const int form = common_.Below(4);
  if (form == 0) MPI_Comm_dup(parent.comm, &team.comm);
  if (form == 1) MPI_Comm_dup_with_info(parent.comm, MPI_INFO_NULL, &team.comm);
  if (form >= 2) {
    MPI_Request request;
    MPI_Comm_idup(parent.comm, &team.comm, &request);
    Interlude(parent);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return team;
}

Team Program::Subset(Team& parent) {
  enum Kind { kSplit, kCreate, kSplitType, kCreateGroup, kFromGroup };
  static constexpr const char* kNames[] = {"split", "create", "split_type", "create_group",
                                           "create_from_group"};
  const int kind = common_.Below(parent.inter() ? 2 : 5);
  Begin(kNames[kind]);
  const uint64_t key = common_.Next();
  const int tag = parent.NextTag(), colours = common_.Between(1, 3);
  const int colour = static_cast<int>(Hash(key, job_.rank) % colours);
  const int order = static_cast<int>(Hash(key, job_.rank, 0) % 4);
  // An intercommunicator's MPI_Comm_create takes one group a side. Elsewhere, colour 2 stays out.
  const int chosen = kind == kCreate && parent.inter() ? 0 : colour;
  Team team;
  if (chosen != 2) team.members = Coloured(parent.members, key, colours, chosen);
  team.remote = Coloured(parent.remote, key, colours, chosen);
  if (kind == kSplit) {
    MPI_Comm_split(parent.comm, colour == 2 ? MPI_UNDEFINED : colour, order, &team.comm);
  } else if (kind == kSplitType) {
    // Which ranks share a node is the library's to say.
    MPI_Comm_split_type(parent.comm, MPI_COMM_TYPE_SHARED, order, MPI_INFO_NULL, &team.comm);
    int size;
    MPI_Comm_size(team.comm, &size);
    std::vector<int> node(size);
    MPI_Allgather(&job_.rank, 1, MPI_INT, node.data(), 1, MPI_INT, team.comm);
    team.members = Coloured(parent.members, key, 1, 0);
    std::erase_if(team.members, [&](int member) { return IndexOf(node, member) < 0; });
  } else if (kind == kFromGroup && !team.members.empty()) {
    MPI_Group group;
    MPI_Group_incl(job_.session_world, team.size(), team.members.data(), &group);
    MPI_Comm_create_from_group(group, std::to_string(Hash(key, team.members[0])).c_str(),
                               MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &team.comm);
    Release(group);
  } else if (kind != kFromGroup) {
    MPI_Group group = GroupOf(parent, team.members);
    if (kind == kCreate) MPI_Comm_create(parent.comm, group, &team.comm);
    if (kind == kCreateGroup) MPI_Comm_create_group(parent.comm, group, tag, &team.comm);
    Release(group);
  }
  if (parent.inter() && team.remote.empty()) team.members.clear();
  return team;
}

// An intercommunicator between two parts of the parent.
Team Program::Bridge(Team& parent) {
  Begin("intercomm_create");
  const int cut = common_.Between(1, parent.size() - 1), tag = parent.NextTag();
  std::vector<int> sides[2];
  for (int i = 0; int rank : common_.Permutation(parent.size())) {
    sides[i++ >= cut].push_back(parent.members[rank]);
  }
  const int leaders[] = {common_.Below(cut), common_.Below(parent.size() - cut)};
  const int side = IndexOf(sides[1], job_.rank) >= 0;
  Team team{.members = sides[side], .remote = sides[!side]};
  if (common_.OneIn(3)) {
    MPI_Group local = GroupOf(parent, team.members), remote = GroupOf(parent, team.remote);
    MPI_Intercomm_create_from_groups(local, leaders[side], remote, leaders[!side],
                                     std::to_string(Hash(common_.Next(), sides[0][0])).c_str(),
                                     MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &team.comm);
    Release(local);
    Release(remote);
    return team;
  }
  MPI_Comm local;
  MPI_Comm_split(parent.comm, side, IndexOf(team.members, job_.rank), &local);
  Pause();
  MPI_Intercomm_create(local, leaders[side], parent.comm,
                       IndexOf(parent.members, team.remote[leaders[!side]]), tag, &team.comm);
  MPI_Comm_free(&local);
  return team;
}

Team Program::Merge(const Team& parent) {
  Begin("intercomm_merge");
  const bool high = (parent.members[0] < parent.remote[0]) == common_.OneIn(2);
  Team team{.members = parent.members};
  team.members.insert(high ? team.members.begin() : team.members.end(), parent.remote.begin(),
                      parent.remote.end());
  MPI_Intercomm_merge(parent.comm, high, &team.comm);
  return team;
}

Team Program::Topology(const Team& parent) {
  static constexpr const char* kNames[] = {"cart_create", "graph_create",
                                           "dist_graph_create_adjacent", "dist_graph_create"};
  const int kind = common_.Below(4), n = parent.size(), me = parent.rank;
  Begin(kNames[kind]);
  Team team{.members = parent.members, .topology = true};
  if (kind == 0) {
    const int rows = common_.Between(1, std::min(n, 3));
    const int extents[] = {rows, n / rows}, periodic[] = {common_.Below(2), common_.Below(2)};
    MPI_Cart_create(parent.comm, 2, extents, periodic, /*reorder=*/0, &team.comm);
    team.members.resize(extents[0] * extents[1]);
    for (int direction = 0; direction < 4; ++direction) {
      const int d = direction / 2;
      int at[] = {me / extents[1], me % extents[1]};
      at[d] += direction % 2 == 0 ? -1 : 1;
      if (periodic[d]) at[d] = (at[d] + extents[d]) % extents[d];
      const int rank =
          at[d] < 0 || at[d] >= extents[d] ? MPI_PROC_NULL : at[0] * extents[1] + at[1];
      team.out.push_back({rank, direction});
      team.in.push_back({rank, direction ^ 1});
    }
    if (me < team.size() && common_.OneIn(3)) {
      const int keep[] = {0, 1};
      MPI_Comm grid = team.comm;
      MPI_Cart_sub(grid, keep, &team.comm);
      MPI_Comm_free(&grid);
      const auto row = parent.members.begin() + me / extents[1] * extents[1];
      team.members.assign(row, row + extents[1]);
      for (std::vector<Edge>* edges : {&team.in, &team.out}) {
        edges->erase(edges->begin(), edges->begin() + 2);
        for (Edge& edge : *edges) {
          if (edge.rank != MPI_PROC_NULL) edge.rank %= extents[1];
        }
      }
    }
    return team;
  }
  // Neighbourhood collectives need a plain graph to be symmetric.
  const uint64_t key = common_.Next();
  const auto joined = [&](int from, int to) {
    return (kind == 1 ? Hash(key, from + to, from * to) : Hash(key, from, to)) % 2 == 0;
  };
  std::vector<int> sources, targets, ends, edges;
  for (std::vector<int>* ranks : {&sources, &targets, &edges}) ranks->reserve(n);
  for (int i = 0; i < n; ++i) {
    if (joined(i, me)) sources.push_back(i);
    if (joined(me, i)) targets.push_back(i);
    for (int j = 0; j < n; ++j) {
      if (joined(i, j)) edges.push_back(j);
    }
    ends.push_back(static_cast<int>(edges.size()));
  }
  const int in = static_cast<int>(sources.size()), out = static_cast<int>(targets.size());
  if (kind == 1) {
    MPI_Graph_create(parent.comm, n, ends.data(), edges.data(), /*reorder=*/0, &team.comm);
  } else if (kind == 2) {
    MPI_Dist_graph_create_adjacent(parent.comm, in, sources.data(), MPI_UNWEIGHTED, out,
                                   targets.data(), MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &team.comm);
  } else {
    MPI_Dist_graph_create(parent.comm, 1, &me, &out, targets.data(), MPI_UNWEIGHTED, MPI_INFO_NULL,
                          0, &team.comm);
    // The library chooses the neighbours' order.
    const std::vector<int> given_sources = sources, given_targets = targets;
    MPI_Dist_graph_neighbors(team.comm, in, sources.data(), MPI_UNWEIGHTED, out, targets.data(),
                             MPI_UNWEIGHTED);
    Require(std::ranges::is_permutation(sources, given_sources) &&
                std::ranges::is_permutation(targets, given_targets),
            "the graph's neighbours");
  }
  for (int rank : sources) team.in.push_back({rank, 0});
  for (int rank : targets) team.out.push_back({rank, 0});
  return team;
}

}  // namespace random_programs
