#include "core/comm/topology.h"

#include <algorithm>
#include <cstdint>

namespace ingot {
namespace {

// Tries every descending factorisation, pruning those that cannot beat the best so far.
struct FactorSearch {
  void Extend(int rest, int largest) {
    if (rest == 1) {
      std::vector<int> whole = chosen;
      whole.resize(count, 1);
      if (best.empty() || whole.front() - whole.back() < best.front() - best.back()) best = whole;
      return;
    }
    if (chosen.size() == count) return;
    for (const int factor : divisors) {
      if (factor > largest) break;
      if (rest % factor != 0) continue;
      if (!best.empty() && !chosen.empty() && chosen.front() - factor >= best.front() - best.back())
        continue;
      chosen.push_back(factor);
      Extend(rest / factor, factor);
      chosen.pop_back();
    }
  }

  size_t count;
  std::vector<int> divisors;  // Above 1, ascending.
  std::vector<int> chosen;
  std::vector<int> best;
};

}  // namespace

std::vector<int> BalancedFactors(int product, int count) {
  FactorSearch search{.count = static_cast<size_t>(count)};
  for (int64_t divisor = 1; divisor * divisor <= product; ++divisor) {
    if (product % divisor != 0) continue;
    if (divisor > 1) search.divisors.push_back(static_cast<int>(divisor));
    if (divisor * divisor < product) search.divisors.push_back(static_cast<int>(product / divisor));
  }
  std::ranges::sort(search.divisors);
  if (count > 0) search.Extend(product, product);
  return search.best;
}

Topology Topology::Cartesian(std::vector<int> dims, std::vector<int> periods, int rank) {
  Topology grid{.kind = MPI_CART, .dims = std::move(dims), .periods = std::move(periods)};
  for (int& period : grid.periods) period = period != 0 ? 1 : 0;
  for (int dimension = 0; dimension < std::ssize(grid.dims); ++dimension) {
    for (const int by : {-1, 1}) grid.sources.push_back(grid.Shift(rank, dimension, by));
  }
  grid.destinations = grid.sources;
  return grid;
}

Topology Topology::Graph(std::vector<int> index, std::vector<int> edges, int rank) {
  Topology graph{.kind = MPI_GRAPH, .index = std::move(index), .edges = std::move(edges)};
  const std::span<const int> neighbours = graph.NeighboursOf(rank);
  graph.sources.assign(neighbours.begin(), neighbours.end());
  graph.destinations = graph.sources;
  return graph;
}

std::vector<int> Topology::CoordinatesOf(int rank) const {
  std::vector<int> coordinates(dims.size());
  for (size_t i = dims.size(); i-- > 0; rank /= dims[i]) coordinates[i] = rank % dims[i];
  return coordinates;
}

int Topology::RankAt(std::span<const int> coordinates) const {
  int rank = 0;
  for (size_t i = 0; i < dims.size(); ++i) {
    const int wrapped = (coordinates[i] % dims[i] + dims[i]) % dims[i];
    if (wrapped != coordinates[i] && periods[i] == 0) return MPI_PROC_NULL;
    rank = rank * dims[i] + wrapped;
  }
  return rank;
}

int Topology::Shift(int rank, int dimension, int64_t by) const {
  std::vector<int> coordinates = CoordinatesOf(rank);
  const int size = dims[dimension];
  coordinates[dimension] +=
      static_cast<int>(periods[dimension] != 0 ? by % size : std::clamp<int64_t>(by, -size, size));
  return RankAt(coordinates);
}

std::span<const int> Topology::NeighboursOf(int rank) const {
  const int first = rank == 0 ? 0 : index[rank - 1];
  return std::span(edges).subspan(first, index[rank] - first);
}

}  // namespace ingot
