// The collective algorithms, each among a team of ranks. Each plans its steps up to a last fence.
// Which one runs depends only on sizes and ranks, never on timing, so results repeat bit for bit.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/collective/algorithms/team.h"
#include "core/collective/schedule.h"

namespace ingot::collective {

using Team = TeamOf<Schedule>;

// A buffer cut into one block for each member of a team.
class Partition {
 public:
  static Partition Even(int64_t items, int blocks);
  static Partition Of(int blocks, absl::FunctionRef<int64_t(int)> items_in);

  int64_t total() const { return starts_.back(); }
  int64_t ItemsIn(int block) const { return starts_[block + 1] - starts_[block]; }
  int64_t MostItems() const;
  // The same on two ranks if their partitions are.
  uint64_t Digest() const;
  Buffer Block(const Buffer& whole, int block) const { return Run(whole, block, block + 1); }

  // Calls `use(cut)` for `count` blocks from `first` on; `cut(whole)` gives their part of a
  // buffer. Where they wrap around the end, it is called twice.
  template <class Use>
  void Around(int first, int count, Use use) const {
    const int blocks = static_cast<int>(starts_.size()) - 1;
    const int before_end = std::min(count, blocks - first);
    use([=, this](const Buffer& whole) { return Run(whole, first, first + before_end); });
    if (before_end < count)
      use([=, this](const Buffer& whole) { return Run(whole, 0, count - before_end); });
  }

 private:
  Buffer Run(const Buffer& whole, int first, int end) const {
    return whole.Slice(starts_[first], starts_[end] - starts_[first]);
  }

  absl::InlinedVector<int64_t, 17> starts_;
};

// The buffer that goes to, or comes from, each rank.
using Blocks = absl::FunctionRef<Buffer(int)>;

// Whether `bytes` are worth cutting into a block for each member.
inline bool IsLarge(int64_t bytes, int members) {
  return bytes >= std::max<int64_t>(32768, int64_t{1024} * members);
}

// Between two members, splitting a reduction saves no traffic and costs a round.
inline bool IsWorthSplitting(const Team& team, const Buffer& in) {
  return team.size > 1 && IsLarge(team.size == 2 ? in.bytes() / 16 : in.bytes(), team.size) &&
         in.count >= team.size;
}

// Trees and Bruck's exchange forward each block several times, which pays only for small ones.
inline constexpr int kSmallestForwardingTeam = 8;
inline constexpr int64_t kLargestTreeBlock = 2048;
inline bool SuitsBruck(int ranks, const Buffer& all) {
  return ranks >= kSmallestForwardingTeam && all.bytes() > 0 && all.bytes() <= int64_t{256} * ranks;
}

// spread.cc
void Broadcast(const Team& team, const Buffer& buffer, int root);
// Each member starts with its own block of `whole`. `complete` has all of it already, or is -1.
void AllgatherBlocks(const Team& team, const Buffer& whole, const Partition& blocks,
                     int complete = -1);
void Allgather(const Team& team, const Buffer& mine, const Buffer& whole, const Partition& blocks);
// `all` holds a block the size of `mine` for each member, and matters only at the root.
void GatherByTree(const Team& team, const Buffer& mine, const Buffer& all, int root);
void ScatterByTree(const Team& team, const Buffer& all, const Buffer& mine, int root);

// varied.cc, for blocking calls on the whole group.
void GathervByTree(const Team& team, const Buffer& mine, Blocks all, int root);
void ScattervByTree(const Team& team, Blocks all, const Buffer& mine, int root);

// reduce.cc. `in` may be `out`.
void Reduce(const Team& team, const Buffer& in, const Buffer& out, int root);
void Allreduce(const Team& team, const Buffer& in, const Buffer& out);
void ReduceScatter(const Team& team, const Buffer& in, const Buffer& mine, const Partition& blocks);
void Scan(const Team& team, const Buffer& in, const Buffer& out, bool inclusive);

// exchange.cc
void ExchangeByBruck(const Team& team, const Buffer& out, const Buffer& in);

}  // namespace ingot::collective
