// Virtual topologies, and the collectives among neighbours.
#include "tests/api/checks.h"
#include "tests/api/collective_forms.h"

namespace ingot::test {
namespace {

API_TEST(Topology, Cartesian) {
  int factors[] = {0, 3, 0};
  OK(MPI_Dims_create, 24, 3, factors);
  EqualInts(factors, {4, 3, 2});
  FAILS(MPI_ERR_DIMS, MPI_Dims_create, 7, 3, factors);

  const int dims[] = {1, ranks};
  const int periods[] = {0, 1};
  const int negative[] = {-1};
  int value = -1;
  int a[2];
  int b[2];
  int coords[2];
  MPI_Comm grid;
  MPI_Comm row;
  FAILS(MPI_ERR_DIMS, MPI_Cart_create, MPI_COMM_WORLD, 1, negative, periods, 0, &grid);
  OK(MPI_Cart_create, MPI_COMM_WORLD, 2, dims, periods, 0, &grid);
  OK(MPI_Topo_test, grid, &value);
  Equal(value, MPI_CART);
  OK(MPI_Topo_test, MPI_COMM_WORLD, &value);
  Equal(value, MPI_UNDEFINED);
  OK(MPI_Cartdim_get, grid, &value);
  Equal(value, 2);
  OK(MPI_Cart_get, grid, 2, a, b, coords);
  EqualInts(a, {1, ranks});
  EqualInts(b, {0, 1});
  EqualInts(coords, {0, me});
  OK(MPI_Cart_coords, grid, next, 2, coords);
  EqualInts(coords, {0, next});
  coords[1] = -1;
  OK(MPI_Cart_rank, grid, coords, &value);
  Equal(value, ranks - 1);
  OK(MPI_Cart_shift, grid, 1, 1, &a[0], &a[1]);
  EqualInts(a, {previous, next});
  OK(MPI_Cart_shift, grid, 0, 1, &a[0], &a[1]);
  EqualInts(a, {MPI_PROC_NULL, MPI_PROC_NULL});
  OK(MPI_Cart_sub, grid, periods, &row);
  OK(MPI_Cartdim_get, row, &value);
  Equal(value, 1);
  Equal(SizeOf(row), ranks);
  OK(MPI_Cart_map, MPI_COMM_WORLD, 1, dims, periods, &value);
  Equal(value, me == 0 ? 0 : MPI_UNDEFINED);
  MPI_Comm_free(&row);

  FAILS(MPI_ERR_RANK, MPI_Cart_coords, grid, ranks, 2, coords);
  FAILS(MPI_ERR_DIMS, MPI_Cart_map, MPI_COMM_WORLD, 1, negative, periods, &value);
  FAILS(MPI_ERR_COMM, MPI_Topo_test, MPI_COMM_NULL, &value);
  FAILS(MPI_ERR_TOPOLOGY, MPI_Cartdim_get, MPI_COMM_WORLD, &value);
  FAILS(MPI_ERR_TOPOLOGY, MPI_Cart_get, MPI_COMM_WORLD, 2, a, b, coords);
  FAILS(MPI_ERR_TOPOLOGY, MPI_Cart_rank, MPI_COMM_WORLD, coords, &value);
  FAILS(MPI_ERR_TOPOLOGY, MPI_Cart_shift, MPI_COMM_WORLD, 0, 1, &a[0], &a[1]);
  FAILS(MPI_ERR_TOPOLOGY, MPI_Cart_sub, MPI_COMM_WORLD, periods, &row);
  MPI_Comm_free(&grid);
}

API_TEST(Topology, Graph) {
  int index[kMostRanks];
  int edges[kMostRanks];
  int a[kMostRanks];
  int b[kMostRanks];
  for (int i = 0; i < kMostRanks; ++i) {
    index[i] = i + 1;
    edges[i] = (i + 1) % ranks;
  }
  MPI_Comm graph;
  FAILS(MPI_ERR_ARG, MPI_Graph_create, MPI_COMM_WORLD, -1, index, edges, 0, &graph);
  OK(MPI_Graph_create, MPI_COMM_WORLD, ranks, index, edges, 0, &graph);
  OK(MPI_Graphdims_get, graph, &a[0], &a[1]);
  EqualInts(a, {ranks, ranks});
  OK(MPI_Graph_get, graph, ranks, ranks, a, b);
  True(std::equal(a, a + ranks, index) && std::equal(b, b + ranks, edges));
  OK(MPI_Graph_neighbors_count, graph, me, &a[0]);
  OK(MPI_Graph_neighbors, graph, me, 1, &a[1]);
  EqualInts(a, {1, next});
  OK(MPI_Graph_map, MPI_COMM_WORLD, ranks, index, edges, a);
  Equal(a[0], me);
  FAILS(MPI_ERR_COMM, MPI_Graph_map, MPI_COMM_NULL, ranks, index, edges, a);
  FAILS(MPI_ERR_TOPOLOGY, MPI_Graphdims_get, MPI_COMM_WORLD, a, b);
  FAILS(MPI_ERR_TOPOLOGY, MPI_Graph_get, MPI_COMM_WORLD, ranks, ranks, a, b);
  FAILS(MPI_ERR_RANK, MPI_Graph_neighbors_count, graph, ranks, a);
  FAILS(MPI_ERR_RANK, MPI_Graph_neighbors, graph, ranks, 1, a);
  MPI_Comm_free(&graph);
}

API_TEST(Topology, GraphMapRefusesTooManyNodes) {
  const int index[kMostRanks + 1] = {};
  int rank = 0;
  FAILS(MPI_ERR_ARG, MPI_Graph_map, MPI_COMM_WORLD, ranks + 1, index, index, &rank);
}

API_TEST(Topology, DistributedGraph) {
  const int one = 1;
  const int weight_in = 10 + previous;
  const int weight_out = 10 + me;
  int a[4];
  MPI_Comm graphs[2];
  FAILS(MPI_ERR_RANK, MPI_Dist_graph_create, MPI_COMM_WORLD, 1, &me, &one, &ranks, &one,
        MPI_INFO_NULL, 0, graphs);
  FAILS(MPI_ERR_RANK, MPI_Dist_graph_create_adjacent, MPI_COMM_WORLD, 1, &ranks, &one, 1, &next,
        &one, MPI_INFO_NULL, 0, graphs);
  OK(MPI_Dist_graph_create, MPI_COMM_WORLD, 1, &me, &one, &next, &weight_out, MPI_INFO_NULL, 0,
     &graphs[0]);
  OK(MPI_Dist_graph_create_adjacent, MPI_COMM_WORLD, 1, &previous, &weight_in, 1, &next,
     &weight_out, MPI_INFO_NULL, 0, &graphs[1]);
  for (MPI_Comm& graph : graphs) {
    OK(MPI_Dist_graph_neighbors_count, graph, &a[0], &a[1], &a[2]);
    EqualInts(a, {1, 1, 1});
    OK(MPI_Dist_graph_neighbors, graph, 1, &a[0], &a[1], 1, &a[2], &a[3]);
    EqualInts(a, {previous, weight_in, next, weight_out});
    MPI_Comm_free(&graph);
  }
  FAILS(MPI_ERR_TOPOLOGY, MPI_Dist_graph_neighbors_count, MPI_COMM_WORLD, &a[0], &a[1], &a[2]);
  FAILS(MPI_ERR_TOPOLOGY, MPI_Dist_graph_neighbors, MPI_COMM_WORLD, 1, &a[0], &a[1], 1, &a[2],
        &a[3]);
}

API_TEST(Topology, NegativeWeightIsRefused) {
  const int weight = -1;
  MPI_Comm graph;
  FAILS(MPI_ERR_ARG, MPI_Dist_graph_create_adjacent, MPI_COMM_WORLD, 1, &previous, &weight, 1,
        &next, &weight, MPI_INFO_NULL, 0, &graph);
}

API_TEST(Topology, Neighbours) {
  const int periodic = 1;
  MPI_Comm ring;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &ring);
  const int out[] = {10 * me, 10 * me + 1};
  const Numbers ones = {1, 1};
  const Numbers swapped = {1, 0};
  const MPI_Aint bytes[] = {0, sizeof(int)};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  int in[kMostRanks];
  int expected[] = {10 * previous, 10 * next, -1, -1, -1, -1, -1, -1};
  GIVES(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, out, 1, MPI_INT, in, 1, MPI_INT, ring);
  std::swap(expected[0], expected[1]);
  GIVES(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, out, 1, MPI_INT, in, ones, swapped,
        MPI_INT, ring);
  expected[0] = 10 * previous + 1;
  expected[1] = 10 * next;
  GIVES(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, 1, MPI_INT, in, 1, MPI_INT, ring);
  GIVES(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, out, ones, bytes, types, in, ones, bytes,
        types, ring);
  expected[0] = 10 * next + 1;
  expected[1] = 10 * previous;
  GIVES(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, out, ones, swapped, MPI_INT, in, ones,
        swapped, MPI_INT, ring);
  MPI_Comm_free(&ring);
  REFUSES(MPI_ERR_TOPOLOGY, MPI_Neighbor_allgather, MPI_Ineighbor_allgather, out, 1, MPI_INT, in, 1,
          MPI_INT, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_TOPOLOGY, MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, out, 1, MPI_INT, in,
          ones, swapped, MPI_INT, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_TOPOLOGY, MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, 1, MPI_INT, in, 1,
          MPI_INT, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_TOPOLOGY, MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, out, ones, swapped,
          MPI_INT, in, ones, swapped, MPI_INT, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_TOPOLOGY, MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, out, ones, bytes,
          types, in, ones, bytes, types, MPI_COMM_WORLD);
}

}  // namespace
}  // namespace ingot::test
