// Reductions through an area. Each rank reduces one block of the buffer, straight from the slots.
#include "core/collective/on_node/area.h"
#include "core/collective/on_node/fold.h"
#include "core/collective/on_node/on_node.h"

namespace ingot::collective {
namespace {

// Who gets the result, if not one member: each gets all of it, or each its own block.
constexpr int kEveryone = -1;
constexpr int kOwners = -2;

struct SharedReduction {
  bool Try(const Partition* given) const {
    Schedule& schedule = team.steps;
    Area* area = schedule.reduction().kernel != nullptr
                     ? Area::Of(team, 1 + in.bytes() / Area::kSlotBytes)
                     : nullptr;
    if (area == nullptr) return false;
    const uint64_t terms =
        Area::Terms(schedule, given != nullptr ? given->Digest() * in.type->size() : in.bytes(),
                    in.type == in.type->basic && !in.on_device() && (!gets() || !out.on_device()));
    if (terms == 0) return area->Meet(schedule, terms);
    if (!halving && receiver <= 0 && paired == area->paired() &&
        in.count * in.type->extent <= Area::kNoteBytes) {
      const Area::Operands operands{in, gets() ? std::optional(out) : std::nullopt};
      return area->Meet(schedule, terms, nullptr, &operands);
    }
    return InBlocks(*area, terms, given != nullptr ? *given : Partition::Even(in.count, team.size));
  }

  bool gets() const { return receiver < 0 || receiver == team.rank; }

  // A member's cell in another's slot has an operand for it, and the cell in its own slot has its
  // result of the round before. So one meeting serves both halves of an allreduce.
  bool InBlocks(Area& area, uint64_t terms, const Partition& blocks) const {
    const int64_t extent = in.type->extent;
    const int64_t each = area.cell_bytes() / extent;
    const auto items = [&](int member, int64_t first) {
      return std::clamp<int64_t>(blocks.ItemsIn(member) - first, 0, each);
    };
    const auto piece = [&](const Buffer& whole, int member, int64_t first) {
      return blocks.Block(whole, member).Slice(first, items(member, first));
    };
    const auto cell = [&](std::byte* slot, int member, int64_t first) {
      return Buffer{slot + member * area.cell_bytes(), items(member, first), in.type};
    };
    const int64_t longest = blocks.MostItems();
    absl::InlinedVector<const std::byte*, 32> operands(team.size);
    for (int64_t first = 0; first < longest + (receiver == kOwners ? 0 : each) || first == 0;
         first += each) {
      for (int member = 0; member < team.size; ++member) {
        if (member != team.rank)
          Copy(piece(in, member, first), cell(area.NextSlot(), member, first));
      }
      if (!area.Meet(team.steps, terms)) return false;

      const Buffer result = cell(area.NextSlot(), team.rank, first);
      for (int i = 0; i < team.size; ++i) {
        const int member = team.Wrap(halving ? team.rank - i : std::max(receiver, 0) + i);
        operands[i] = member == team.rank ? piece(in, member, first).address
                                          : cell(area.SlotOf(member), team.rank, first).address;
      }
      const Fold fold{team.steps.reduction().kernel, result.count,
                      static_cast<size_t>(result.count * extent), area.scratch(), result.address};
      halving ? fold.ByHalving(operands) : fold.InPairs(operands, paired);
      if (receiver == kOwners) Copy(result, out.Slice(first, result.count));
      if (receiver == kOwners || !gets()) continue;

      Copy(result, piece(out, team.rank, first));
      for (int distance = 1; distance < team.size && first > 0; ++distance) {
        const int member = team.Wrap(team.rank + distance);
        Copy(cell(area.SlotOf(member), member, first - each), piece(out, member, first - each));
      }
    }
    return true;
  }

  const Team& team;
  const Buffer& in;
  const Buffer& out;
  int receiver;
  // The order of the operands: see Fold.
  bool halving;
  int paired = 0;
};

bool PaysForAny(const Team& team, const Buffer& in) {
  return team.size >= kSmallestMeeting || in.bytes() > 8192;
}

}  // namespace

void ReduceOnNode(const Team& team, const Buffer& in, const Buffer& out, int root, bool within) {
  const bool pays = within ? PaysForAny(team, in) : IsLarge(in.bytes(), team.size);
  if (!pays || !SharedReduction{team, in, out, root, IsWorthSplitting(team, in)}.Try(nullptr))
    Reduce(team, in, out, root);
}

void AllreduceOnNode(const Team& team, const Buffer& in, const Buffer& out) {
  const SharedReduction shared{
      team, in, out, kEveryone, IsWorthSplitting(team, in), PairsBeforeDoubling(team.size)};
  if (!PaysForAny(team, in) || !shared.Try(nullptr)) Allreduce(team, in, out);
}

void ReduceScatterOnNode(const Team& team, const Buffer& in, const Buffer& mine,
                         const Partition& blocks) {
  if (!PaysForAny(team, in) || !SharedReduction{team, in, mine, kOwners, true}.Try(&blocks))
    ReduceScatter(team, in, mine, blocks);
}

}  // namespace ingot::collective
