// Algorithms that move data from one member to all, or from all to one.
#include <algorithm>
#include <bit>

#include "core/collective/algorithms/algorithms.h"

namespace ingot::collective {
namespace {

constexpr int64_t kSmallestSplitBroadcast = 256 << 10;

}  // namespace

Partition Partition::Even(int64_t items, int blocks) {
  return Of(blocks, [&](int block) { return items / blocks + (block < items % blocks ? 1 : 0); });
}

Partition Partition::Of(int blocks, absl::FunctionRef<int64_t(int)> items_in) {
  Partition partition;
  partition.starts_.assign(blocks + 1, 0);
  for (int i = 0; i < blocks; ++i)
    partition.starts_[i + 1] = CheckedSum(partition.starts_[i], items_in(i));
  return partition;
}

void Broadcast(const Team& team, const Buffer& buffer, int root) {
  Schedule& schedule = team.steps;
  const int64_t bytes = buffer.bytes();
  if (team.size <= 2 || bytes < kSmallestSplitBroadcast || !IsLarge(bytes, team))
    return BroadcastByTree(team, buffer, root);
  // Scatter, then allgather. It is cut by bytes, as ranks may describe it by different types.
  const bool direct = buffer.dense();
  const Buffer whole = direct ? buffer.Flat() : schedule.TemporaryBytes(bytes, buffer);
  const Partition blocks = Partition::Even(bytes, team.size);
  if (team.rank == root) {
    if (!direct) schedule.Copy(buffer, whole);
    for (int i = 1; i < team.size; ++i)
      team.Send(root + i, blocks.Block(whole, team.Wrap(root + i)));
  } else {
    team.Receive(root, blocks.Block(whole, team.rank));
  }
  schedule.Fence();
  AllgatherBlocks(team, whole, blocks, root);
  if (!direct && team.rank != root) schedule.Copy(whole, buffer);
}

// A member doubles the run of blocks that it holds in each round, so for any team size it takes
// ceil(log2(size)) rounds, and receives each block once.
void AllgatherBlocks(const Team& team, const Buffer& whole, const Partition& blocks, int complete) {
  for (int round = static_cast<int>(std::bit_width<unsigned>(team.size - 1)); round > 0; --round) {
    const int held = ((team.size - 1) >> round) + 1;
    const int gained = ((team.size - 1) >> (round - 1)) + 1 - held;
    if (team.rank != complete) {
      blocks.Around(team.Wrap(team.rank + held), gained,
                    [&](auto cut) { team.Receive(team.rank + held, cut(whole)); });
    }
    if (team.Wrap(team.rank - held) != complete) {
      blocks.Around(team.rank, gained, [&](auto cut) { team.Send(team.rank - held, cut(whole)); });
    }
    team.steps.Fence();
  }
}

void Allgather(const Team& team, const Buffer& mine, const Buffer& whole, const Partition& blocks) {
  const Buffer own = blocks.Block(whole, team.rank);
  if (!mine.dense() || mine.data() != own.address) team.steps.Copy(mine, own);
  AllgatherBlocks(team, whole, blocks);
}

void GatherByTree(const Team& team, const Buffer& mine, const Buffer& all, int root) {
  Schedule& schedule = team.steps;
  schedule.DemandExactSizes();  // A short block would shift its neighbours.
  const TreePlace tree(team, root);
  const int64_t each = team.rank == root ? all.bytes() / team.size : mine.bytes();
  const Buffer subtree = schedule.TemporaryBytes(tree.span * each);
  schedule.Copy(mine, subtree.Slice(0, each));
  for (int child = 1; child < tree.span; child *= 2) {
    team.Receive(team.rank + child,
                 subtree.Slice(child * each, std::min(child, tree.span - child) * each));
  }
  schedule.Fence();
  if (tree.place != 0) {
    team.Send(team.rank - tree.reach, subtree);
    return schedule.Fence();
  }
  const int64_t items = all.count / team.size;
  const int64_t after = team.size - root;
  schedule.Copy(subtree.Slice(0, after * each), all.Slice(root * items, after * items));
  schedule.Copy(subtree.Slice(after * each, root * each), all.Slice(0, root * items));
}

void ScatterByTree(const Team& team, const Buffer& all, const Buffer& mine, int root) {
  Schedule& schedule = team.steps;
  schedule.DemandExactSizes();  // A short block would shift its neighbours.
  const TreePlace tree(team, root);
  const int64_t each = team.rank == root ? all.bytes() / team.size : mine.bytes();
  const Buffer subtree = schedule.TemporaryBytes(tree.span * each);
  bool in_place = false;
  if (tree.place == 0) {
    const int64_t items = all.count / team.size;
    const int64_t after = team.size - root;
    schedule.Copy(all.Slice(root * items, after * items), subtree.Slice(0, after * each));
    schedule.Copy(all.Slice(0, root * items), subtree.Slice(after * each, root * each));
    in_place = mine.address == all.Slice(root * items, items).address && mine.type == all.type;
  } else {
    team.Receive(team.rank - tree.reach, subtree);
    schedule.Fence();
  }
  for (int child = tree.reach / 2; child > 0; child /= 2) {
    if (child < tree.span)
      team.Send(team.rank + child,
                subtree.Slice(child * each, std::min(child, tree.span - child) * each));
  }
  if (!in_place) schedule.Copy(subtree.Slice(0, each), mine);
  schedule.Fence();
}

}  // namespace ingot::collective
