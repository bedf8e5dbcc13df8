// A communicator's virtual topology.
#pragma once

#include <span>
#include <vector>

#include "mpi.h"

namespace ingot {

struct Topology {
  static Topology Cartesian(std::vector<int> dims, std::vector<int> periods, int rank);
  static Topology Graph(std::vector<int> index, std::vector<int> edges, int rank);

  // For a Cartesian one. RankAt gives MPI_PROC_NULL past an edge that does not wrap.
  std::vector<int> CoordinatesOf(int rank) const;
  int RankAt(std::span<const int> coordinates) const;
  int Shift(int rank, int dimension, int64_t by) const;

  // For a graph.
  std::span<const int> NeighboursOf(int rank) const;

  int kind = MPI_DIST_GRAPH;
  // This rank's neighbours, in the order of the neighbourhood collectives.
  std::vector<int> sources;
  std::vector<int> destinations;

  std::vector<int> dims;
  std::vector<int> periods;

  std::vector<int> index;
  std::vector<int> edges;

  bool weighted = false;
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
};

// `count` factors of `product`, largest first, and as close to each other as they can be.
std::vector<int> BalancedFactors(int product, int count);

}  // namespace ingot
