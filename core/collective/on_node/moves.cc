// The collectives that only move data through an area.
#include "core/collective/on_node/area.h"
#include "core/collective/on_node/on_node.h"

namespace ingot::collective {
namespace {

bool TryBroadcast(Area& area, const Team& team, const Buffer& buffer, int root) {
  const int64_t bytes = buffer.bytes();
  const uint64_t terms = Area::Terms(team.steps, bytes, !buffer.on_device());
  // The root fills one slot while the others read the last, so few ranks do best with many pieces.
  const int64_t piece = std::clamp<int64_t>(bytes / 16 * team.size, 16 << 10, Area::kSlotBytes);
  for (int64_t offset = 0; offset == 0 || offset < bytes; offset += piece) {
    const int64_t length = std::min(piece, bytes - offset);
    if (team.rank == root && terms != 0) Pack(buffer, offset, length, area.NextSlot());
    if (!area.Meet(team.steps, terms)) return false;
    if (team.rank != root) Unpack(area.SlotOf(root), offset, length, buffer);
  }
  return true;
}

bool TryAllgather(Area& area, const Team& team, const Buffer& mine, const Buffer& whole,
                  const Partition& blocks) {
  const uint64_t terms = Area::Terms(
      team.steps, blocks.Digest(),
      !mine.on_device() && !whole.on_device() && mine.bytes() == blocks.ItemsIn(team.rank));
  const bool in_place = mine.dense() && mine.data() == blocks.Block(whole, team.rank).address;
  bool more = true;
  for (int64_t offset = 0; more; offset += Area::kSlotBytes) {
    const auto length_of = [&](int member) {
      return std::clamp<int64_t>(blocks.ItemsIn(member) - offset, 0, Area::kSlotBytes);
    };
    if (terms != 0 && length_of(team.rank) != 0)
      Pack(mine, offset, length_of(team.rank), area.NextSlot());
    more = offset + Area::kSlotBytes < mine.bytes();
    if (!area.Meet(team.steps, terms, &more)) return false;
    // Each starts at its own slot, so that they do not all ask one core at once.
    for (int distance = in_place ? 1 : 0; distance < team.size; ++distance) {
      const int member = team.Wrap(team.rank + distance);
      if (length_of(member) != 0)
        Unpack(area.SlotOf(member), offset, length_of(member), blocks.Block(whole, member));
    }
  }
  return true;
}

// A cell starts with the size of its block, and so the sender alone decides whether that goes here.
// The blocks that did are left empty.
bool TryExchange(Area& area, const Team& team, std::span<Buffer> out, std::span<Buffer> in) {
  const uint64_t terms = Area::Terms(team.steps, 0,
                                     std::ranges::none_of(out, &Buffer::on_device) &&
                                         std::ranges::none_of(in, &Buffer::on_device));
  constexpr int64_t kHeader = sizeof(int64_t);
  const int64_t room = area.cell_bytes() - kHeader;
  const auto cell_from = [&](int member) {
    return area.SlotOf(member) + team.rank * area.cell_bytes();
  };
  bool more = true;
  for (int64_t offset = 0; more; offset += room) {
    more = false;
    for (int to = 0; to < team.size && terms != 0; ++to) {
      std::byte* cell = area.NextSlot() + to * area.cell_bytes();
      const int64_t bytes = out[to].bytes();
      Store(cell, bytes);
      if (to == team.rank || bytes > kLargestSharedBlock || bytes <= offset) continue;
      Pack(out[to], offset, std::min(room, bytes - offset), cell + kHeader);
      more |= offset + room < bytes;
    }
    if (!area.Meet(team.steps, terms, &more)) return false;
    for (int distance = 1; distance < team.size; ++distance) {
      const int from = team.Wrap(team.rank + distance);
      const auto sent = Load<int64_t>(cell_from(from));
      const int64_t length = std::min(room, std::min(sent, in[from].bytes()) - offset);
      if (sent <= kLargestSharedBlock && length > 0)
        Unpack(cell_from(from) + kHeader, offset, length, in[from]);
    }
  }
  for (int distance = 1; distance < team.size; ++distance) {
    const int other = team.Wrap(team.rank + distance);
    if (out[other].bytes() <= kLargestSharedBlock) out[other].count = 0;
    const auto sent = Load<int64_t>(cell_from(other));
    team.steps.CheckSize(sent, in[other].bytes());
    if (sent <= kLargestSharedBlock) in[other].count = 0;
  }
  return true;
}

}  // namespace

void BarrierOnNode(const Team& team) {
  Area* area = team.size >= kSmallestMeeting ? Area::Of(team, 1) : nullptr;
  if (area == nullptr || !area->Meet(team.steps, Area::Terms(team.steps, 0, true)))
    BarrierByDissemination(team);
}

void BroadcastOnNode(const Team& team, const Buffer& buffer, int root, bool within) {
  const int64_t bytes = buffer.bytes();
  const bool pays =
      team.size >= kSmallestMeeting ? within || IsLarge(bytes, team.size) : bytes > 32768;
  Area* area = pays ? Area::Of(team, 1 + bytes / Area::kSlotBytes) : nullptr;
  if (area == nullptr || !TryBroadcast(*area, team, buffer, root)) Broadcast(team, buffer, root);
}

void AllgatherOnNode(const Team& team, const Buffer& mine, const Buffer& whole,
                     const Partition& blocks) {
  Area* area = team.size >= kSmallestMeeting ? Area::Of(team, 1 + whole.bytes() / Area::kSlotBytes)
                                             : nullptr;
  if (area == nullptr || !TryAllgather(*area, team, mine, whole, blocks))
    Allgather(team, mine, whole, blocks);
}

bool TryExchangeOnNode(Schedule& schedule, Blocks out, Blocks in) {
  const Communicator& comm = schedule.comm();
  if (!schedule.blocking() || !comm.may_share || !comm.hierarchy.leaders.empty() ||
      comm.size < kSmallestForwardingTeam)
    return false;
  // Any block may be a wrong argument, which must come to light before another rank is involved.
  std::vector<Buffer> outs;
  std::vector<Buffer> ins;
  outs.reserve(comm.size);
  ins.reserve(comm.size);
  for (int rank = 0; rank < comm.size; ++rank) {
    outs.push_back(out(rank));
    ins.push_back(in(rank));
  }
  // Messages would open a ring to every rank, each of which costs a good part of an area.
  const Team team(schedule);
  Area* area = Area::Of(team, team.size);
  if (area == nullptr || !TryExchange(*area, team, outs, ins)) return false;
  ExchangePairwise(
      schedule, [&](int rank) { return outs[rank]; }, [&](int rank) { return ins[rank]; });
  return true;
}

}  // namespace ingot::collective
