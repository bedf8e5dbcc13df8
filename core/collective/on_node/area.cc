#include "core/collective/on_node/area.h"

#include "core/collective/on_node/descriptors.h"
#include "core/collective/on_node/fold.h"
#include "core/collective/values.h"
#include "platform/memory.h"

namespace ingot::collective {
namespace {

// Each takes two descriptors, and up to a quarter of a MiB for each rank.
constexpr int kMostAreas = 64;
int areas = 0;

// About as long as a note takes to come from a rank that is on time.
constexpr int kPromptLooks = 1024;

}  // namespace

// A small payload shares its line with the flag.
struct alignas(64) Area::Note {
  std::atomic<uint32_t> round;
  bool more;
  uint64_t terms;  // 0 once ranks are known to differ.
  std::byte payload[kNoteBytes];
};

Area* Area::Of(const Team& team, int64_t weight) {
  Schedule& schedule = team.steps;
  Communicator& comm = schedule.comm();
  if (!schedule.blocking() || !comm.may_share) return nullptr;
  if (comm.area == nullptr) comm.until_sharing -= weight;
  if (comm.area == nullptr && comm.until_sharing > 0) return nullptr;
  schedule.RunSoFar();
  if (comm.area == nullptr) comm.may_share = (comm.area = Create(team)) != nullptr;
  return comm.area.get();
}

std::shared_ptr<Area> Area::Create(const Team& team) try {
  const Communicator& comm = team.steps.comm();
  std::vector<int> job_ranks(team.size);
  for (int member = 0; member < team.size; ++member)
    job_ranks[member] = comm.group->JobRank(team.RankOf(member));
  const Ref<Communicator> node =
      Make<Communicator>(comm.worker, context::In(context::Space::kNode, comm.context),
                         comm.group->Sibling(std::move(job_ranks)));
  AlgorithmsOf(*node);
  node->may_share = false;

  // The launcher's word that these ranks share a node is good only for tuning.
  const bool able = comm.worker.UsesSharedMemory() && areas < kMostAreas && team.size <= kMostRanks;
  const int64_t place = able ? comm.worker.job().NodeColor() : -1;
  if (Combine(*node, place == Share(*node, place) ? place : -1, MPI_MIN) < 0) return nullptr;

  platform::UniqueFd descriptors[3];
  Together(*node, [&] {
    if (team.rank != 0) return;
    descriptors[0] = Demand(platform::CreateSharedMemory(kNotesBytes + 2 * kPartBytes * team.size),
                            MPI_ERR_NO_MEM);
    std::tie(descriptors[1], descriptors[2]) = Demand(platform::MakePipe(), MPI_ERR_NO_MEM);
  });
  ShareDescriptors(*node, descriptors, "the memory for collectives");
  std::shared_ptr<Area> area;
  Together(*node, [&] {
    // Among several nodes, the messages that this stands in for reduce by a plain binomial tree.
    area = std::make_shared<Area>(
        team, team.size == comm.size ? PairsBeforeDoubling(team.size) : 0,
        Demand(platform::Mapping::Shared(descriptors[0].get()), MPI_ERR_NO_MEM),
        platform::FdPair(std::move(descriptors[1]), std::move(descriptors[2])));
  });
  return area;
} catch (const Error&) {
  return nullptr;  // On every rank, and messages do the same work.
}

Area::Area(const Team& team, int paired, platform::Mapping memory, platform::FdPair pipe)
    : rank_(team.rank),
      paired_(paired),
      cell_bytes_(kSlotBytes / team.size / 64 * 64),
      tree_(team.rank, team.size, paired),
      memory_(std::move(memory)),
      doorbell_(*reinterpret_cast<Doorbell::Word*>(memory_.data()), std::move(pipe)) {
  for (int member = 0; member < team.size; ++member)
    peers_.push_back(team.steps.comm().group->JobRank(team.RankOf(member)));
  ++areas;
}

Area::~Area() { --areas; }

uint64_t Area::Terms(const Schedule& schedule, uint64_t sizes, bool able) {
  const Signature signature = schedule.signature();
  const uint64_t call = (signature.kind << 9 | signature.detail) << 8 | (schedule.tag() & 0xff);
  return able && !schedule.failed() ? call << 40 | (sizes & ((uint64_t{1} << 40) - 1)) : 0;
}

Area::Note& Area::NoteOf(int member, size_t level) const {
  static_assert(3 * sizeof(Note) <= kNotesBytes && kMostRanks <= 16 * 16 * 16);
  return reinterpret_cast<Note*>(Part(member, round_))[level];
}

void Area::Await(Schedule& schedule, std::span<const int> members, size_t level) {
  const auto all_came = [&] {
    // Looking at all before any branch lets their cache misses overlap.
    bool all = true;
    for (const int member : members) {
      // Pairs with the releasing store in Meet.
      all &= NoteOf(member, level).round.load(std::memory_order_acquire) == round_;
    }
    return all;
  };
  Worker& worker = schedule.comm().worker;
  const int looks = worker.job().oversubscribed ? 1 : kPromptLooks / std::ssize(members);
  for (int look = 0; look < looks; ++look) {
    if (all_came()) return;
  }
  const auto first_missing = [&] {
    for (const int member : members) {
      if (NoteOf(member, level).round.load(std::memory_order_relaxed) != round_)
        return peers_[member];
    }
    return -1;
  };
  const Waiter::Reason reason(worker.waiter(), "the arrival of", first_missing, true);
  worker.WaitUntil([&] { return all_came() || schedule.Loss() != Failure::kNone; }, doorbell_);
  if (!all_came()) ThrowIf(schedule.Loss());
}

// The last rank to write its note at a level finds that level complete, so ringing after each
// level that this rank completes leaves no sleeper behind.
bool Area::Meet(Schedule& schedule, uint64_t terms, bool* more, const Operands* operands) {
  ThrowIf(schedule.Loss());
  ++round_;
  const Buffer* in = operands != nullptr && terms != 0 ? &operands->in : nullptr;
  if (in != nullptr) Copy(*in, {NoteOf(rank_, 0).payload, in->count, in->type});
  bool any_more = more != nullptr && *more;
  for (size_t level = 0; level < tree_.levels.size(); ++level) {
    Note& own = NoteOf(rank_, level);
    own.more = any_more;
    own.terms = terms;
    // Orders the note and the slot before the flag; pairs with the load in Await.
    own.round.store(round_, std::memory_order_release);
    if (level > 0) doorbell_.Ring();
    const std::vector<int>& members = tree_.levels[level];
    Await(schedule, members, level);

    const std::byte* payloads[2 * MeetingTree::kRadix];
    for (size_t i = 0; i < members.size(); ++i) {
      const Note& note = NoteOf(members[i], level);
      if (note.terms != terms) terms = 0;
      any_more |= note.more;
      payloads[i] = note.payload;
    }
    if (in == nullptr || terms == 0) continue;
    const bool last = level + 1 == tree_.levels.size();
    const Fold fold{schedule.reduction().kernel, in->count,
                    static_cast<size_t>(in->count * in->type->extent), scratch() + sizeof(Note),
                    last ? scratch() : NoteOf(rank_, level + 1).payload};
    fold.InPairs({payloads, members.size()}, level == 0 ? tree_.first_pairs : 0);
    if (last && operands->out) Copy({fold.result, in->count, in->type}, *operands->out);
  }
  doorbell_.Ring();
  if (more != nullptr) *more = any_more;
  return terms != 0;
}

}  // namespace ingot::collective
