// Algorithms that move data from one member to all, or from all to one.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/collective/algorithms/algorithms.h"

namespace ingot::collective {
namespace {

constexpr int64_t kSmallestSplitBroadcast = 256 << 10;

// A member's part of a gather or a scatter: the packed blocks of its subtree, its own first.
struct Subtree : TreePlace {
  Subtree(const Team& team, const Buffer& mine, const Buffer& all, int root)
      : TreePlace(team, root),
        each(team.rank == root ? all.bytes() / team.size : mine.bytes()),
        blocks(team.steps.TemporaryBytes(span * each)) {
    team.steps.DemandExactSizes();  // A short block would shift its neighbours.
  }

  Buffer own() const { return blocks.Slice(0, each); }
  Buffer Under(int child) const {
    return blocks.Slice(child * each, std::min(child, span - child) * each);
  }
  // At the root: calls `copy(packed, typed)` for the blocks from its own on, and for those before.
  template <class Copy>
  void Rotate(const Buffer& all, int root, Copy copy) const {
    const int64_t items = all.count / span;
    const int64_t after = span - root;
    copy(blocks.Slice(0, after * each), all.Slice(root * items, after * items));
    copy(blocks.Slice(after * each, root * each), all.Slice(0, root * items));
  }

  int64_t each;
  Buffer blocks;
};

}  // namespace

Partition Partition::Even(int64_t items, int blocks) {
  const auto [each, longer] = std::div(items, int64_t{blocks});
  Partition partition;
  for (int64_t i = 0; i <= blocks; ++i) partition.starts_.push_back(i * each + std::min(i, longer));
  return partition;
}

Partition Partition::Of(int blocks, absl::FunctionRef<int64_t(int)> items_in) {
  Partition partition;
  partition.starts_.assign(blocks + 1, 0);
  for (int i = 0; i < blocks; ++i)
    partition.starts_[i + 1] = CheckedSum(partition.starts_[i], items_in(i));
  return partition;
}

int64_t Partition::MostItems() const {
  int64_t most = 0;
  for (int block = 0; block + 1 < std::ssize(starts_); ++block)
    most = std::max(most, ItemsIn(block));
  return most;
}

uint64_t Partition::Digest() const {
  uint64_t digest = 0;
  for (const int64_t start : starts_) digest = digest * 1000003 + start;
  return digest;
}

void Broadcast(const Team& team, const Buffer& buffer, int root) {
  Schedule& schedule = team.steps;
  const int64_t bytes = buffer.bytes();
  if (team.size <= 2 || bytes < kSmallestSplitBroadcast || !IsLarge(bytes, team.size))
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
    if (team.Wrap(team.rank - held) != complete) {
      blocks.Around(team.rank, gained, [&](auto cut) { team.Send(team.rank - held, cut(whole)); });
    }
    if (team.rank != complete) {
      blocks.Around(team.Wrap(team.rank + held), gained,
                    [&](auto cut) { team.Receive(team.rank + held, cut(whole)); });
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
  const Subtree tree(team, mine, all, root);
  schedule.Copy(mine, tree.own());
  for (int child = 1; child < tree.span; child *= 2)
    team.Receive(team.rank + child, tree.Under(child));
  schedule.Fence();
  if (tree.place == 0) {
    tree.Rotate(all, root,
                [&](const Buffer& packed, const Buffer& typed) { schedule.Copy(packed, typed); });
  } else {
    team.Send(team.rank - tree.reach, tree.blocks);
  }
  schedule.Fence();
}

void ScatterByTree(const Team& team, const Buffer& all, const Buffer& mine, int root) {
  Schedule& schedule = team.steps;
  const Subtree tree(team, mine, all, root);
  if (tree.place == 0) {
    tree.Rotate(all, root,
                [&](const Buffer& packed, const Buffer& typed) { schedule.Copy(typed, packed); });
  } else {
    team.Receive(team.rank - tree.reach, tree.blocks);
  }
  schedule.Fence();
  for (int child = tree.reach / 2; child > 0; child /= 2) {
    if (child < tree.span) team.Send(team.rank + child, tree.Under(child));
  }
  const bool in_place = tree.place == 0 && mine.type == all.type &&
                        mine.address == all.Slice(root * (all.count / team.size), 0).address;
  if (!in_place) schedule.Copy(tree.own(), mine);
  schedule.Fence();
}

}  // namespace ingot::collective
