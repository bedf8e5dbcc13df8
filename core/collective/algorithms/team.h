// The ranks that run an algorithm, and the algorithms for small messages. Those are written once
// for two kinds of Steps: a Schedule, which records them, and one that carries each out at once.
// So that the latter cannot deadlock, the sends of a round come before its receives.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "core/comm/communicator.h"

namespace ingot::collective {

// Some ranks of a communicator's local group, numbered from 0.
template <class Steps>
struct TeamOf {
  // The whole group.
  explicit TeamOf(Steps& steps) : steps(steps), rank(steps.comm().rank), size(steps.comm().size) {}
  TeamOf(Steps& steps, std::span<const int> members, int rank)
      : steps(steps), members(members), rank(rank), size(static_cast<int>(members.size())) {}

  // Takes a number from -size up to twice the size modulo the size.
  int Wrap(int64_t member) const {
    return static_cast<int>(member < 0 ? member + size : member >= size ? member - size : member);
  }
  // Its rank in the communicator.
  int RankOf(int64_t member) const { return RankWithin(Wrap(member)); }
  int RankWithin(int member) const { return members.empty() ? member : members[member]; }
  void Send(int64_t to, const typename Steps::Data& data) const { steps.Send(RankOf(to), data); }
  void Receive(int64_t from, const typename Steps::Data& data) const {
    steps.Receive(RankOf(from), data);
  }

  Steps& steps;
  std::span<const int> members;
  int rank;
  int size;
};

// A member's place in a binomial tree, in which the root is 0. Its children are at each power of
// two below `reach`, and its subtree is the `span` places from its own.
struct TreePlace {
  template <class Team>
  TreePlace(const Team& team, int root)
      : place(team.Wrap(team.rank - root)),
        reach(place == 0 ? static_cast<int>(std::bit_ceil<unsigned>(team.size)) : place & -place),
        span(std::min(reach, team.size - place)) {}

  int place;
  int reach;
  int span;
};

// How many members there are beyond a power of two.
inline int PairsBeforeDoubling(int size) {
  return size - static_cast<int>(std::bit_floor<unsigned>(size));
}

template <class Team>
void BarrierByDissemination(const Team& team) {
  for (int distance = 1; distance < team.size; distance *= 2) {
    team.steps.Signal(team.RankOf(team.rank + distance));
    team.steps.Await(team.RankOf(team.rank - distance));
    team.steps.Fence();
  }
}

template <class Team, class Data>
void BroadcastByTree(const Team& team, const Data& data, int root) {
  const TreePlace tree(team, root);
  if (tree.place != 0) team.Receive(team.rank - tree.reach, data);
  team.steps.Fence();
  for (int child = tree.reach / 2; child > 0; child /= 2) {
    if (child < tree.span) team.Send(team.rank + child, data);
  }
  team.steps.Fence();
}

// Recursive doubling. Members beyond a power of two first hand their data to a neighbour.
template <class Team, class Data>
void AllreduceByDoubling(const Team& team, const Data& in, const Data& out) {
  auto& steps = team.steps;
  const int extra = PairsBeforeDoubling(team.size);
  const int doubling = team.size - extra;
  const bool paired = team.rank < 2 * extra;
  if (paired && team.rank % 2 == 0) {
    team.Send(team.rank + 1, in);
    steps.Fence();
    team.Receive(team.rank + 1, out);
    return steps.Fence();
  }
  const Data arrival = steps.TemporaryLike(in);
  Data partial = in;
  const auto take_in = [&](int partner, bool sends) {
    const int peer = team.RankWithin(partner);
    if (sends) steps.Send(peer, partial);
    steps.Receive(peer, arrival);
    steps.Fence();
    partner < team.rank ? steps.Reduce(arrival, partial, out) : steps.Reduce(partial, arrival, out);
    partial = out;
  };
  // With a power of two, the loop needs so few values that they stay in registers.
  if (extra == 0) [[likely]] {
    for (int bit = 1; bit < team.size; bit *= 2) take_in(team.rank ^ bit, true);
    if (team.size == 1) steps.Copy(in, out);
    return steps.Fence();
  }
  const int place = paired ? team.rank / 2 : team.rank - extra;
  if (paired) take_in(team.rank - 1, false);
  for (int bit = 1; bit < doubling; bit *= 2) {
    const int other = place ^ bit;
    take_in(other < extra ? 2 * other + 1 : other + extra, true);
  }
  if (paired) team.Send(team.rank - 1, out);
  steps.Fence();
}

// With every rank of the remote group, a bounded number at a time.
// `out` and `in` give each one's data.
template <class Steps, class Out, class In>
void ExchangePairwise(Steps& steps, Out out, In in) {
  constexpr int kAtOnce = 32;
  const Communicator& comm = steps.comm();
  const Group& remote = *comm.remote;
  const Traffic traffic = comm.inter() ? kBetweenGroups : kCollective;
  // Both ends of a pair reach it at the same distance, and so in the same round.
  const int circle = std::max(comm.size, remote.size());
  const auto wrap = [&](int rank) { return rank < circle ? rank : rank - circle; };
  const int nearest = comm.inter() ? 0 : 1;
  for (int first = nearest; first == nearest || first < circle; first += kAtOnce) {
    const int end = std::min(first + kAtOnce, circle);
    for (int distance = first; distance < end; ++distance) {
      const int to = wrap(comm.rank + distance);
      if (to < remote.size()) steps.Send(to, out(to), traffic);
    }
    // This rank's own block is copied while the first messages are on their way.
    if (first == 1) steps.Copy(out(comm.rank), in(comm.rank));
    for (int distance = first; distance < end; ++distance) {
      const int from = wrap(comm.rank + circle - distance);
      if (from < remote.size()) steps.Receive(from, in(from), traffic);
    }
    steps.Fence();
  }
}

}  // namespace ingot::collective
