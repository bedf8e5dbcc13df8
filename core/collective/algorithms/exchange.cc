// Bruck's all-to-all.
#include <algorithm>

#include "core/collective/algorithms/algorithms.h"

namespace ingot::collective {

// A block that must travel a distance makes one hop for each bit of that distance.
void ExchangeByBruck(const Team& team, const Buffer& out, const Buffer& in) {
  Schedule& schedule = team.steps;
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
    team.Send(team.rank + bit, leaving);
    team.Receive(team.rank - bit, landing);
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
