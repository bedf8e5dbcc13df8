// Algorithms in which every rank has different data for every other.
#include <algorithm>

#include "core/collective/algorithms.h"

namespace ingot::collective {

void ExchangePairwise(Schedule& schedule, Blocks out, Blocks in) {
  constexpr int kAtOnce = 32;
  const Communicator& comm = schedule.comm();
  const Group& remote = *comm.remote;
  const Traffic traffic = comm.inter() ? kBetweenGroups : kCollective;
  // Both ends of a pair reach it at the same distance, and so in the same batch.
  const int circle = std::max(comm.size, remote.size());
  for (int distance = comm.inter() ? 0 : 1; distance < circle; ++distance) {
    const int from = (comm.rank - distance + circle) % circle;
    const int to = (comm.rank + distance) % circle;
    if (to < remote.size()) schedule.Send(remote.JobRank(to), out(to), traffic);
    if (from < remote.size()) schedule.Receive(remote.JobRank(from), in(from), traffic);
    if (distance % kAtOnce == kAtOnce - 1) schedule.Fence();
  }
  if (!comm.inter()) schedule.Copy(out(comm.rank), in(comm.rank));
  schedule.Fence();
}

// A block that must travel a distance makes one hop for each bit of that distance.
void ExchangeByBruck(const Team& team, const Buffer& out, const Buffer& in) {
  Schedule& schedule = team.schedule;
  schedule.DemandExactSizes();  // A short block would shift its neighbours.
  const int64_t each = in.bytes() / team.size;
  const Buffer by_distance = schedule.TemporaryBytes(in.bytes());
  const Buffer arrivals = schedule.TemporaryLike(by_distance);
  const int64_t sent_items = out.count / team.size;
  const int64_t after = team.size - team.rank;
  schedule.Copy(out.Slice(team.rank * sent_items, after * sent_items),
                by_distance.Slice(0, after * each));
  schedule.Copy(out.Slice(0, team.rank * sent_items),
                by_distance.Slice(after * each, team.rank * each));
  for (int64_t bit = 1; bit < team.size; bit *= 2) {
    const Slab with_bit[] = {{team.size * each, bit * each, bit * each, 2 * bit * each}};
    const Ref<Datatype> hopping = MakeArrayPart(with_bit, Predefined(MPI_BYTE));
    schedule.Keep(*hopping);
    const Buffer leaving{by_distance.address, 1, hopping.get()};
    const Buffer landing{arrivals.address, 1, hopping.get()};
    team.Receive(team.rank - bit, landing);
    team.Send(team.rank + bit, leaving);
    schedule.Fence();
    schedule.Copy(landing, leaving);
  }
  const int64_t items = in.count / team.size;
  for (int distance = 0; distance < team.size; ++distance) {
    schedule.Copy(by_distance.Slice(distance * each, each),
                  in.Slice(team.Wrap(team.rank - distance) * items, items));
  }
}

}  // namespace ingot::collective
