#include "tools/bench/measure.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "mpi.h"
#include "tools/bench/duet.h"

namespace ingot::bench {
namespace {

constexpr int kLarge = 1 << 20;
constexpr int kLargeWindow = 4;
constexpr int kSmallWindow = 64;
constexpr int kAllPairsUpTo = 16;

// All pairs of a small job. In a large one each rank meets a neighbour and a far rank.
std::vector<std::array<int, 2>> ChoosePairs(int size) {
  std::vector<std::array<int, 2>> pairs;
  for (int a = 0; a < size; ++a) {
    for (int b = a + 1; b < size; ++b) {
      if (size <= kAllPairsUpTo || b == a + 1 || b == a + size / 2) pairs.push_back({a, b});
    }
  }
  return pairs;
}

std::array<double, 3> MeasurePair(int peer, bool leads, double seconds) {
  std::vector<std::byte> memory(size_t{kLarge} * kLargeWindow);
  const Duet duet(peer, leads, seconds, memory.data());
  return {duet.Latency(8) * 1e6, duet.Rate(kLarge, kLargeWindow) * kLarge / 1e9,
          duet.Rate(8, kSmallWindow) / 1e6};
}

}  // namespace

std::optional<std::vector<PairResult>> MeasurePairs(const std::string& label) {
  int rank = 0;
  int size = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  Name own{};
  int length = 0;
  MPI_Get_processor_name(own.data(), &length);
  std::vector<Name> hosts(rank == 0 ? size : 0);
  MPI_Gather(own.data(), sizeof own, MPI_CHAR, hosts.data(), sizeof own, MPI_CHAR, 0,
             MPI_COMM_WORLD);

  const std::vector<std::array<int, 2>> pairs = ChoosePairs(size);
  std::vector<PairResult> results;
  double last_said = 0;
  for (const auto& [a, b] : pairs) {
    if (rank == 0 && MPI_Wtime() - last_said > 2) {
      Say(absl::StrCat("measuring ", label, ", pair ", results.size() + 1, " of ", pairs.size()));
      last_said = MPI_Wtime();
    }
    std::array<double, 3> figures{};
    if (rank == a || rank == b)
      figures = MeasurePair(a + b - rank, rank == a, pairs.size() == 1 ? 0.03 : 0.01);
    MPI_Bcast(figures.data(), figures.size(), MPI_DOUBLE, a, MPI_COMM_WORLD);
    if (rank == 0)
      results.push_back(
          {{a, b}, {hosts[a].data(), hosts[b].data()}, figures[0], figures[1], figures[2]});
  }
  MPI_Finalize();
  return rank == 0 ? std::optional(results) : std::nullopt;
}

}  // namespace ingot::bench
