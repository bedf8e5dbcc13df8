// Trees for gathers and scatters whose blocks differ. Only the two ends know a block's size, so
// each member has a cell of one size in the tree. That holds the block's size and, if it fits, the
// block; a larger one then goes directly.
#include "core/collective/algorithms/algorithms.h"

namespace ingot::collective {
namespace {

class Cells {
 public:
  Cells(const Team& team, int root)
      : team_(team),
        all_(team.steps.TemporaryBytes(team.rank == root ? team.size * kBytes : kBytes)) {
    std::memset(all_.address, 0, all_.count);
  }

  const Buffer& all() const { return all_; }
  // A member other than the root has only its own.
  Buffer Of(int member) const {
    return all_.Slice(all_.count == kBytes ? 0 : member * kBytes, kBytes);
  }

  void Fill(int member, const Buffer& block) const {
    Store(Of(member).address, block.bytes());
    if (Fits(block.bytes())) team_.steps.Copy(block, Of(member).Slice(kHeader, block.bytes()));
  }

  void RunTree() const {
    team_.steps.RunSoFar();
    team_.steps.DemandExactSizes(false);
  }

  void SendRest(int to, const Buffer& block) const {
    if (!Fits(block.bytes())) team_.Send(to, block);
  }

  void Take(int member, int from, const Buffer& block) const {
    const int64_t sent = team_.steps.failed() ? block.bytes() : Load<int64_t>(Of(member).address);
    if (Fits(sent)) return team_.steps.Copy(Of(member).Slice(kHeader, sent), block);
    block.bytes() == 0 ? team_.steps.Await(team_.RankOf(from)) : team_.Receive(from, block);
  }

 private:
  static constexpr int64_t kBytes = 256;
  static constexpr int64_t kHeader = sizeof(int64_t);

  static bool Fits(int64_t bytes) { return bytes <= kBytes - kHeader; }

  const Team& team_;
  Buffer all_;
};

}  // namespace

void GathervByTree(const Team& team, const Buffer& mine, Blocks all, int root) {
  const Cells cells(team, root);
  for (int member = 0; team.rank == root && member < team.size; ++member)
    all(member);  // Checks it.
  team.rank == root ? team.steps.Copy(mine, all(root)) : cells.Fill(team.rank, mine);
  GatherByTree(team, cells.Of(team.rank), cells.all(), root);
  cells.RunTree();
  if (team.rank != root) return cells.SendRest(root, mine);
  for (int member = 0; member < team.size; ++member) {
    if (member != root) cells.Take(member, member, all(member));
  }
}

void ScattervByTree(const Team& team, Blocks all, const Buffer& mine, int root) {
  const Cells cells(team, root);
  for (int member = 0; team.rank == root && member < team.size; ++member) {
    if (member != root) cells.Fill(member, all(member));
  }
  const Buffer own = team.rank == root ? all(root) : mine;
  ScatterByTree(team, cells.all(), cells.Of(team.rank), root);
  cells.RunTree();
  if (team.rank != root) return cells.Take(team.rank, root, mine);
  for (int member = 0; member < team.size; ++member) {
    if (member != root) cells.SendRest(member, all(member));
  }
  team.steps.Copy(own, mine);
}

}  // namespace ingot::collective
