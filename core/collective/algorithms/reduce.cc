// Reductions. Operands stay in rank order unless the operation is commutative.
#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "core/collective/algorithms/algorithms.h"

namespace ingot::collective {
namespace {

constexpr int64_t kScanSegment = 64 << 10;

// The allgather's rounds in reverse: each sends half of what is left and reduces the rest.
void ReduceScatterByHalving(const Team& team, const Buffer& in, const Buffer& work,
                            const Partition& blocks) {
  Schedule& schedule = team.steps;
  std::optional<Buffer> arrivals;
  bool in_work = in.address == work.address;
  for (int held = team.size; held > 1; in_work = true) {
    const int kept = (held + 1) / 2;
    const int moved = held - kept;
    // The first round reads the input and receives into `work`, which saves a copy.
    if (in_work && !arrivals) arrivals = schedule.TemporaryLike(work);
    const Buffer landing = in_work ? *arrivals : work;
    blocks.Around(team.Wrap(team.rank + kept), moved,
                  [&](auto cut) { team.Send(team.rank + kept, cut(in_work ? work : in)); });
    blocks.Around(team.rank, moved,
                  [&](auto cut) { team.Receive(team.rank - kept, cut(landing)); });
    schedule.Fence();
    blocks.Around(team.rank, moved, [&](auto cut) {
      schedule.Reduce(cut(in_work ? work : in), cut(landing), cut(work));
    });
    if (!in_work && moved < kept) {
      const int idle = team.Wrap(team.rank + moved);
      schedule.Copy(blocks.Block(in, idle), blocks.Block(work, idle));
    }
    held = kept;
  }
}

// Every member sends each block to its owner, which reduces them in rank order.
void ReduceScatterInOrder(const Team& team, const Buffer& in, const Buffer& work,
                          const Partition& blocks) {
  constexpr int kAtOnce = 32;
  Schedule& schedule = team.steps;
  const Buffer own = blocks.Block(in, team.rank);
  const Buffer all = schedule.Temporary(CheckedProduct(own.count, team.size), *own.type, own);
  const auto from = [&](int member) { return all.Slice(member * own.count, own.count); };
  schedule.Copy(own, from(team.rank));
  for (int distance = 1; distance < team.size; ++distance) {
    team.Send(team.rank + distance, blocks.Block(in, team.Wrap(team.rank + distance)));
    team.Receive(team.rank - distance, from(team.Wrap(team.rank - distance)));
    if (distance % kAtOnce == 0) schedule.Fence();
  }
  schedule.Fence();
  const Buffer result = from(team.size - 1);
  for (int member = team.size - 2; member >= 0; --member)
    schedule.Reduce(from(member), result, result);
  schedule.Copy(result, blocks.Block(work, team.rank));
}

// Leaves the member's own block of the result in `work`, which is shaped like `in` or is `in`.
void ReduceScatterBlocks(const Team& team, const Buffer& in, const Buffer& work,
                         const Partition& blocks) {
  (team.steps.reduction().commutative() ? ReduceScatterByHalving : ReduceScatterInOrder)(
      team, in, work, blocks);
}

void ReduceByTree(const Team& team, const Buffer& in, const Buffer& out, int root) {
  Schedule& schedule = team.steps;
  const int top = schedule.reduction().commutative() ? root : 0;
  const int place = team.Wrap(team.rank - top);
  const bool finishes = place == 0 && top == root;
  std::array<std::optional<Buffer>, 2> spare;
  Buffer partial = in;
  int64_t child = 1;
  for (size_t round = 0; (place & child) == 0 && place + child < team.size; child *= 2, ++round) {
    std::optional<Buffer>& arrival = spare[round % 2];
    if (!arrival) arrival = schedule.TemporaryLike(in);
    team.Receive(team.rank + child, *arrival);
    schedule.Fence();
    const Buffer result = finishes && 2 * child >= team.size ? out : *arrival;
    schedule.Reduce(partial, *arrival, result);
    partial = result;
  }
  if (finishes) return schedule.Copy(partial, out);
  team.Send(place == 0 ? root : team.rank - (place & -place), partial);
  schedule.Fence();
  if (team.rank == root) team.Receive(top, out);
  schedule.Fence();
}

// Each member passes on the prefix so far, in segments, so that all links work at once.
void ScanByChain(const Team& team, const Buffer& in, const Buffer& out, bool inclusive) {
  Schedule& schedule = team.steps;
  const int64_t step = std::max<int64_t>(kScanSegment / in.type->size(), 1);
  const Buffer arrival = schedule.Temporary(step, *in.type, in);
  const Buffer onward = schedule.Temporary(step, *in.type, in);
  for (int64_t first = 0; first < in.count; first += step) {
    const int64_t items = std::min(step, in.count - first);
    const Buffer before = arrival.Slice(0, items);
    const Buffer through = inclusive ? out.Slice(first, items) : onward.Slice(0, items);
    if (team.rank > 0) team.Receive(team.rank - 1, before);
    schedule.Fence();
    team.rank > 0 ? schedule.Reduce(before, in.Slice(first, items), through)
                  : schedule.Copy(in.Slice(first, items), through);
    if (team.rank > 0 && !inclusive) schedule.Copy(before, out.Slice(first, items));
    if (team.rank + 1 < team.size) team.Send(team.rank + 1, through);
  }
  schedule.Fence();
}

}  // namespace

void Reduce(const Team& team, const Buffer& in, const Buffer& out, int root) {
  if (!IsWorthSplitting(team, in)) return ReduceByTree(team, in, out, root);
  const Partition blocks = Partition::Even(in.count, team.size);
  const Buffer work = team.rank == root ? out : team.steps.TemporaryLike(in);
  ReduceScatterBlocks(team, in, work, blocks);
  if (team.rank != root) team.Send(root, blocks.Block(work, team.rank));
  for (int member = 0; team.rank == root && member < team.size; ++member) {
    if (member != root) team.Receive(member, blocks.Block(work, member));
  }
  team.steps.Fence();
}

void Allreduce(const Team& team, const Buffer& in, const Buffer& out) {
  if (!IsWorthSplitting(team, in)) return AllreduceByDoubling(team, in, out);
  const Partition blocks = Partition::Even(in.count, team.size);
  ReduceScatterBlocks(team, in, out, blocks);
  AllgatherBlocks(team, out, blocks);
}

void ReduceScatter(const Team& team, const Buffer& in, const Buffer& mine,
                   const Partition& blocks) {
  const Buffer work = team.steps.TemporaryLike(in);
  if (team.size > 1 && (team.steps.reduction().commutative() || IsLarge(in.bytes(), team.size))) {
    ReduceScatterBlocks(team, in, work, blocks);
  } else {
    AllreduceByDoubling(team, in, work);
  }
  team.steps.Copy(blocks.Block(work, team.rank), mine);
}

void Scan(const Team& team, const Buffer& in, const Buffer& out, bool inclusive) {
  if (in.bytes() >= team.size * kScanSegment) return ScanByChain(team, in, out, inclusive);
  // In each round a member's window of ranks, which ends at its own, doubles.
  Schedule& schedule = team.steps;
  const Buffer window = inclusive ? out : schedule.TemporaryLike(in);
  const Buffer arrival = schedule.TemporaryLike(in);
  schedule.Copy(in, window);
  for (int64_t distance = 1; distance < team.size; distance *= 2) {
    if (team.rank + distance < team.size) team.Send(team.rank + distance, window);
    if (team.rank >= distance) team.Receive(team.rank - distance, arrival);
    schedule.Fence();
    if (team.rank < distance) continue;
    schedule.Reduce(arrival, window, window);
    if (!inclusive)
      distance == 1 ? schedule.Copy(arrival, out) : schedule.Reduce(arrival, out, out);
  }
}

}  // namespace ingot::collective
