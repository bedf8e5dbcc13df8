// Virtual topologies. Ranks are never reordered.
#include <algorithm>

#include "core/collective/construct.h"
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

const Topology& TopologyOf(MPI_Comm handle, int kind) {
  const Topology* topology = CommOf(handle).topology.get();
  Require(topology != nullptr && topology->kind == kind, MPI_ERR_TOPOLOGY, "comm has no ",
          kind == MPI_CART    ? "Cartesian"
          : kind == MPI_GRAPH ? "graph"
                              : "distributed graph",
          " topology");
  return *topology;
}

std::vector<int> Listed(const int* values, int count, const char* name) {
  const auto array = NeedArray(values, count, name);
  return {array.begin(), array.end()};
}

std::vector<int> RanksIn(const Communicator& comm, const int* ranks, int count, const char* name) {
  std::vector<int> listed = Listed(ranks, count, name);
  for (const int rank : listed) CheckRank(comm, rank, name);
  return listed;
}

void CopyOut(std::span<const int> values, int* out, int room, const char* name) {
  const auto target = NeedArray(out, std::min<int64_t>(room, std::ssize(values)), name);
  std::copy_n(values.begin(), target.size(), target.begin());
}

int GridSize(const Communicator& comm, int ndims, const int* dims) {
  Require(ndims >= 0, MPI_ERR_DIMS, "ndims is ", ndims);
  int64_t size = 1;
  for (const int extent : NeedArray(dims, ndims, "dims")) {
    Require(extent > 0, MPI_ERR_DIMS, "dims holds ", extent, ", and must be positive");
    size *= extent;
    Require(size <= comm.size, MPI_ERR_ARG, "dims needs more than the communicator's ", comm.size,
            " ranks");
  }
  return static_cast<int>(size);
}

// A communicator of the first `size` ranks, whose topology is `describe()`.
template <class Describe>
void Attach(Communicator& parent, int size, MPI_Comm* out, Describe describe) {
  Need(out, "the new communicator");
  Ref<Communicator> made =
      size == parent.size ? collective::Duplicate(parent)
                          : collective::Split(parent, parent.rank < size ? 0 : MPI_UNDEFINED, 0);
  if (made) made->topology = std::make_shared<Topology>(describe());
  *out = NewChildComm(std::move(made), parent);
}

std::vector<int> Weights(const int* weights, int count, const char* name) {
  if (weights == MPI_UNWEIGHTED || count == 0) return std::vector<int>(count, 1);
  Require(weights != MPI_WEIGHTS_EMPTY, MPI_ERR_ARG, name,
          " is MPI_WEIGHTS_EMPTY, but there are edges");
  for (const int weight : NeedArray(weights, count, name))
    Require(weight >= 0, MPI_ERR_ARG, name, " holds ", weight, ", and must not be negative");
  return Listed(weights, count, name);
}

}  // namespace

void Topo_test(MPI_Comm comm, int* status) {
  const Topology* topology = CommOf(comm).topology.get();
  Need(status, "status") = topology != nullptr ? topology->kind : MPI_UNDEFINED;
}

void Dims_create(int nnodes, int ndims, int dims[]) {
  Require(nnodes > 0 && ndims >= 0, MPI_ERR_DIMS, "nnodes is ", nnodes, " and ndims is ", ndims);
  const std::span<int> extents = NeedArray(dims, ndims, "dims");
  int rest = nnodes;
  for (const int extent : extents) {
    Require(extent == 0 || (extent > 0 && rest % extent == 0), MPI_ERR_DIMS,
            "dims does not divide nnodes, which is ", nnodes);
    if (extent != 0) rest /= extent;
  }
  const auto open = static_cast<int>(std::ranges::count(extents, 0));
  Require(open > 0 || rest == 1, MPI_ERR_DIMS, "dims does not multiply to nnodes, which is ",
          nnodes);
  for (const int factor : BalancedFactors(rest, open)) *std::ranges::find(extents, 0) = factor;
}

void Cart_create(MPI_Comm comm_old, int ndims, const int dims[], const int periods[], int reorder,
                 MPI_Comm* comm_cart) {
  (void)reorder;
  Communicator& parent = IntraOf(comm_old, "comm_old");
  Need(comm_cart, "comm_cart") = MPI_COMM_NULL;
  const int size = GridSize(parent, ndims, dims);
  const std::vector<int> wraps = Listed(periods, ndims, "periods");
  Attach(parent, size, comm_cart,
         [&] { return Topology::Cartesian(Listed(dims, ndims, "dims"), wraps, parent.rank); });
}

void Cart_map(MPI_Comm comm, int ndims, const int dims[], const int periods[], int* newrank) {
  (void)periods;
  const Communicator& own = IntraOf(comm);
  Need(newrank, "newrank") = own.rank < GridSize(own, ndims, dims) ? own.rank : MPI_UNDEFINED;
}

void Cartdim_get(MPI_Comm comm, int* ndims) {
  Need(ndims, "ndims") = static_cast<int>(TopologyOf(comm, MPI_CART).dims.size());
}

void Cart_get(MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]) {
  const Topology& grid = TopologyOf(comm, MPI_CART);
  CopyOut(grid.dims, dims, maxdims, "dims");
  CopyOut(grid.periods, periods, maxdims, "periods");
  CopyOut(grid.CoordinatesOf(CommOf(comm).rank), coords, maxdims, "coords");
}

void Cart_coords(MPI_Comm comm, int rank, int maxdims, int coords[]) {
  const Topology& grid = TopologyOf(comm, MPI_CART);
  CheckRank(CommOf(comm), rank, "rank");
  CopyOut(grid.CoordinatesOf(rank), coords, maxdims, "coords");
}

void Cart_rank(MPI_Comm comm, const int coords[], int* rank) {
  const Topology& grid = TopologyOf(comm, MPI_CART);
  const int found = grid.RankAt(NeedArray(coords, std::ssize(grid.dims), "coords"));
  Require(found != MPI_PROC_NULL, MPI_ERR_ARG,
          "coords lies outside a dimension that is not periodic");
  Need(rank, "rank") = found;
}

void Cart_shift(MPI_Comm comm, int direction, int disp, int* rank_source, int* rank_dest) {
  const Topology& grid = TopologyOf(comm, MPI_CART);
  Require(direction >= 0 && direction < std::ssize(grid.dims), MPI_ERR_DIMS, "direction is ",
          direction, ", but there are ", grid.dims.size(), " dimensions");
  Need(rank_source, "rank_source") = grid.Shift(CommOf(comm).rank, direction, -int64_t{disp});
  Need(rank_dest, "rank_dest") = grid.Shift(CommOf(comm).rank, direction, disp);
}

void Cart_sub(MPI_Comm comm, const int remain_dims[], MPI_Comm* newcomm) {
  const Topology& grid = TopologyOf(comm, MPI_CART);
  Communicator& parent = CommOf(comm);
  const auto remains = NeedArray(remain_dims, std::ssize(grid.dims), "remain_dims");
  Need(newcomm, "newcomm");
  std::vector<int> corner = grid.CoordinatesOf(parent.rank);
  std::vector<int> dims;
  std::vector<int> periods;
  for (size_t i = 0; i < remains.size(); ++i) {
    if (remains[i] == 0) continue;
    corner[i] = 0;
    dims.push_back(grid.dims[i]);
    periods.push_back(grid.periods[i]);
  }
  Ref<Communicator> made = collective::Split(parent, grid.RankAt(corner), 0);
  made->topology = std::make_shared<Topology>(Topology::Cartesian(dims, periods, made->rank));
  *newcomm = NewChildComm(std::move(made), parent);
}

void Graph_create(MPI_Comm comm_old, int nnodes, const int index[], const int edges[], int reorder,
                  MPI_Comm* comm_graph) {
  (void)reorder;
  Communicator& parent = IntraOf(comm_old, "comm_old");
  Require(nnodes <= parent.size, MPI_ERR_ARG, "nnodes is ", nnodes, ", but the communicator has ",
          parent.size, " ranks");
  const std::vector<int> ends = Listed(index, nnodes, "index");
  Require(std::ranges::is_sorted(ends) && (ends.empty() || ends[0] >= 0), MPI_ERR_ARG,
          "index must not decrease");
  const std::vector<int> targets = Listed(edges, ends.empty() ? 0 : ends.back(), "edges");
  for (const int target : targets)
    Require(target >= 0 && target < nnodes, MPI_ERR_TOPOLOGY, "edges holds ", target,
            ", but nnodes is ", nnodes);
  Attach(parent, nnodes, comm_graph, [&] { return Topology::Graph(ends, targets, parent.rank); });
}

void Graph_map(MPI_Comm comm, int nnodes, const int index[], const int edges[], int* newrank) {
  (void)index, (void)edges;
  const int rank = IntraOf(comm).rank;
  Require(nnodes >= 0 && nnodes <= CommOf(comm).size, MPI_ERR_ARG, "nnodes is ", nnodes,
          ", but comm has ", CommOf(comm).size, " ranks");
  Need(newrank, "newrank") = rank < nnodes ? rank : MPI_UNDEFINED;
}

void Graphdims_get(MPI_Comm comm, int* nnodes, int* nedges) {
  const Topology& graph = TopologyOf(comm, MPI_GRAPH);
  Need(nnodes, "nnodes") = static_cast<int>(graph.index.size());
  Need(nedges, "nedges") = static_cast<int>(graph.edges.size());
}

void Graph_get(MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[]) {
  const Topology& graph = TopologyOf(comm, MPI_GRAPH);
  CopyOut(graph.index, index, maxindex, "index");
  CopyOut(graph.edges, edges, maxedges, "edges");
}

void Graph_neighbors_count(MPI_Comm comm, int rank, int* nneighbors) {
  CheckRank(CommOf(comm), rank, "rank");
  Need(nneighbors, "nneighbors") =
      static_cast<int>(TopologyOf(comm, MPI_GRAPH).NeighboursOf(rank).size());
}

void Graph_neighbors(MPI_Comm comm, int rank, int maxneighbors, int neighbors[]) {
  CheckRank(CommOf(comm), rank, "rank");
  CopyOut(TopologyOf(comm, MPI_GRAPH).NeighboursOf(rank), neighbors, maxneighbors, "neighbors");
}

void Dist_graph_create_adjacent(MPI_Comm comm_old, int indegree, const int sources[],
                                const int* sourceweights, int outdegree, const int destinations[],
                                const int* destweights, MPI_Info info, int reorder,
                                MPI_Comm* comm_dist_graph) {
  (void)reorder;
  Communicator& parent = IntraOf(comm_old, "comm_old");
  HintsOf(info);
  Topology graph{.sources = RanksIn(parent, sources, indegree, "sources"),
                 .destinations = RanksIn(parent, destinations, outdegree, "destinations"),
                 .weighted = sourceweights != MPI_UNWEIGHTED,
                 .source_weights = Weights(sourceweights, indegree, "sourceweights"),
                 .destination_weights = Weights(destweights, outdegree, "destweights")};
  Attach(parent, parent.size, comm_dist_graph, [&] { return std::move(graph); });
}

void Dist_graph_create(MPI_Comm comm_old, int n, const int sources[], const int degrees[],
                       const int destinations[], const int* weights, MPI_Info info, int reorder,
                       MPI_Comm* comm_dist_graph) {
  (void)reorder;
  Communicator& parent = IntraOf(comm_old, "comm_old");
  HintsOf(info);
  std::vector<collective::Edge> edges;
  auto degree = NeedArray(degrees, n, "degrees").begin();
  for (const int source : RanksIn(parent, sources, n, "sources")) {
    Require(*degree >= 0, MPI_ERR_ARG, "degrees holds ", *degree);
    edges.insert(edges.end(), *degree++, {source});
  }
  const auto count = static_cast<int>(edges.size());
  const std::vector<int> targets = RanksIn(parent, destinations, count, "destinations");
  const std::vector<int> costs = Weights(weights, count, "weights");
  for (int i = 0; i < count; ++i) edges[i] = {edges[i].source, targets[i], costs[i]};
  Attach(parent, parent.size, comm_dist_graph, [&] {
    Topology graph = collective::DistributeGraph(parent, edges);
    graph.weighted = weights != MPI_UNWEIGHTED;
    return graph;
  });
}

void Dist_graph_neighbors_count(MPI_Comm comm, int* indegree, int* outdegree, int* weighted) {
  const Topology& graph = TopologyOf(comm, MPI_DIST_GRAPH);
  Need(indegree, "indegree") = static_cast<int>(graph.sources.size());
  Need(outdegree, "outdegree") = static_cast<int>(graph.destinations.size());
  Need(weighted, "weighted") = graph.weighted;
}

void Dist_graph_neighbors(MPI_Comm comm, int maxindegree, int sources[], int* sourceweights,
                          int maxoutdegree, int destinations[], int* destweights) {
  const Topology& graph = TopologyOf(comm, MPI_DIST_GRAPH);
  CopyOut(graph.sources, sources, maxindegree, "sources");
  CopyOut(graph.destinations, destinations, maxoutdegree, "destinations");
  if (graph.weighted && !IsPredefined(sourceweights))
    CopyOut(graph.source_weights, sourceweights, maxindegree, "sourceweights");
  if (graph.weighted && !IsPredefined(destweights))
    CopyOut(graph.destination_weights, destweights, maxoutdegree, "destweights");
}

}  // namespace ingot::mpi
