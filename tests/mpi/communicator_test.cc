// Communicators, groups, topologies and attributes.
#include <gmock/gmock.h>

#include "tests/mpi/support.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

std::vector<int> WorldRanksOf(MPI_Comm comm) {
  int inter = 0;
  int size = SizeOf(comm);
  MPI_Comm_test_inter(comm, &inter);
  if (inter != 0) MPI_Comm_remote_size(comm, &size);
  std::vector<int> ranks(size);
  const int own = RankIn();
  MPI_Allgather(&own, 1, MPI_INT, ranks.data(), 1, MPI_INT, comm);
  return ranks;
}

std::vector<int> WithParity(int parity, bool descending = false) {
  std::vector<int> ranks;
  for (int rank = parity; rank < SizeOf(); rank += 2)
    ranks.insert(descending ? ranks.begin() : ranks.end(), rank);
  return ranks;
}

TEST(Communicator, DuplicateKeepsItsTrafficApart) {
  MPI_Comm copy;
  MPI_Request requests[2];
  MPI_Comm_idup(MPI_COMM_WORLD, &copy, requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  const int sent[] = {1, 2};
  MPI_Isend(&sent[0], 1, MPI_INT, Next(), 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&sent[1], 1, MPI_INT, Next(), 0, copy, &requests[1]);
  int got[2] = {};
  MPI_Recv(&got[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, MPI_STATUS_IGNORE);
  MPI_Recv(&got[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  EXPECT_THAT(got, ElementsAre(2, 1));
  MPI_Comm_compare(copy, MPI_COMM_WORLD, got);
  EXPECT_EQ(got[0], MPI_CONGRUENT);
  MPI_Comm_free(&copy);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

TEST(Communicator, SplitAndCreateAgree) {
  MPI_Comm split;
  MPI_Comm_split(MPI_COMM_WORLD, RankIn() % 2, -RankIn(), &split);
  const std::vector<int> expected = WithParity(RankIn() % 2, true);
  MPI_Group world;
  MPI_Group half;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, static_cast<int>(expected.size()), expected.data(), &half);
  MPI_Comm created;
  MPI_Comm among;
  MPI_Comm_create(MPI_COMM_WORLD, half, &created);
  MPI_Comm_create_group(MPI_COMM_WORLD, half, 5, &among);
  for (MPI_Comm comm : {split, created, among}) {
    EXPECT_EQ(WorldRanksOf(comm), expected);
    MPI_Comm_free(&comm);
  }
  MPI_Group rest;
  MPI_Group joined;
  MPI_Group_difference(world, half, &rest);
  MPI_Group_union(half, rest, &joined);
  int verdict = 0;
  MPI_Group_compare(joined, world, &verdict);
  EXPECT_NE(verdict, MPI_UNEQUAL);
  for (MPI_Group group : {world, half, rest, joined}) MPI_Group_free(&group);
}

TEST(Communicator, SplitTypeFindsTheNode) {
  MPI_Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  char own[MPI_MAX_PROCESSOR_NAME] = "";
  char first[MPI_MAX_PROCESSOR_NAME] = "";
  int length = 0;
  MPI_Get_processor_name(own, &length);
  MPI_Get_processor_name(first, &length);
  MPI_Bcast(first, sizeof first, MPI_CHAR, 0, node);
  EXPECT_STREQ(own, first);
  MPI_Comm_free(&node);
}

TEST(Communicator, IntercommunicatorReachesTheOtherGroup) {
  if (SizeOf() < 2) GTEST_SKIP() << "needs two ranks";
  const int side = RankIn() % 2;
  MPI_Comm local;
  MPI_Comm made;
  MPI_Comm inter;
  MPI_Comm merged;
  MPI_Comm_split(MPI_COMM_WORLD, side, 0, &local);
  MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, 1 - side, 9, &made);
  MPI_Comm_dup(made, &inter);
  const std::vector<int> others = WithParity(1 - side);
  EXPECT_EQ(WorldRanksOf(inter), others);
  const int own = RankIn();
  int largest = -1;
  MPI_Allreduce(&own, &largest, 1, MPI_INT, MPI_MAX, inter);
  EXPECT_EQ(largest, others.back());
  int told = own == 0 ? 42 : 0;
  MPI_Bcast(&told, 1, MPI_INT, side == 1 ? 0 : own == 0 ? MPI_ROOT : MPI_PROC_NULL, inter);
  EXPECT_EQ(told, own == 0 || side == 1 ? 42 : 0);
  MPI_Barrier(inter);
  MPI_Intercomm_merge(inter, 1 - side, &merged);
  EXPECT_EQ(WorldRanksOf(merged).front(), 1);
  for (MPI_Comm comm : {local, made, inter, merged}) MPI_Comm_free(&comm);
}

TEST(Topology, DimensionsAreBalanced) {
  int dims[] = {0, 0, 0};
  MPI_Dims_create(360, 3, dims);
  EXPECT_THAT(dims, ElementsAre(9, 8, 5));
  int fixed[] = {0, 7, 0};
  MPI_Dims_create(42, 3, fixed);
  EXPECT_THAT(fixed, ElementsAre(3, 7, 2));
}

TEST(Topology, GridNeighboursAreToldApartEvenWhenTheyAreOneRank) {
  const int dims[] = {SizeOf(), 1, 1};
  const int periods[] = {1, 1, 0};
  MPI_Comm grid;
  MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, 1, &grid);
  const int own = RankIn() * 10;
  const int out[] = {own, own + 1, own + 2, own + 3, own + 4, own + 5};
  int in[] = {-1, -1, -1, -1, -1, -1};
  MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
  EXPECT_THAT(in, ElementsAre(Previous() * 10 + 1, Next() * 10, own + 3, own + 2, -1, -1));
  const int remain[] = {0, 1, 1};
  MPI_Comm point;
  MPI_Cart_sub(grid, remain, &point);
  EXPECT_EQ(SizeOf(point), 1);
  for (MPI_Comm comm : {grid, point}) MPI_Comm_free(&comm);
}

TEST(Topology, GraphThatOneRankDescribes) {
  std::vector<int> sources;
  std::vector<int> targets;
  for (int rank = 0; RankIn() == 0 && rank < SizeOf(); ++rank) {
    sources.push_back(rank);
    targets.push_back((rank + 1) % SizeOf());
  }
  const std::vector<int> degrees(sources.size(), 1);
  MPI_Comm graph;
  MPI_Dist_graph_create(MPI_COMM_WORLD, static_cast<int>(sources.size()), sources.data(),
                        degrees.data(), targets.data(), MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
  const int own = RankIn();
  int heard = -1;
  MPI_Neighbor_allgather(&own, 1, MPI_INT, &heard, 1, MPI_INT, graph);
  EXPECT_EQ(heard, Previous());
  MPI_Comm_free(&graph);
}

TEST(Attribute, IsCopiedAndOutlivesItsKey) {
  int deletions = 0;
  const auto count = [](MPI_Comm, int, void*, void* state) {
    return ++*static_cast<int*>(state), MPI_SUCCESS;
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count, &key, &deletions);
  MPI_Comm first;
  MPI_Comm second;
  MPI_Comm_dup(MPI_COMM_WORLD, &first);
  MPI_Comm_set_attr(first, key, nullptr);
  MPI_Comm_set_attr(first, key, &key);
  EXPECT_EQ(deletions, 1);
  MPI_Comm_dup(first, &second);
  void* value = nullptr;
  int found = 0;
  MPI_Comm_get_attr(second, key, static_cast<void*>(&value), &found);
  EXPECT_EQ(value, &key);
  MPI_Comm_free_keyval(&key);
  for (MPI_Comm comm : {first, second}) MPI_Comm_free(&comm);
  EXPECT_EQ(deletions, 3);
}

TEST(Window, DescribesItsMemory) {
  void* base = nullptr;
  MPI_Win window;
  MPI_Win_allocate(4096, 8, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&base), &window);
  Fill({static_cast<uint8_t*>(base), 4096}, 1);
  MPI_Aint* size = nullptr;
  int found = 0;
  MPI_Win_get_attr(window, MPI_WIN_SIZE, static_cast<void*>(&size), &found);
  EXPECT_EQ(*size, 4096);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  EXPECT_EQ(MPI_Win_attach(window, base, 8), MPI_ERR_RMA_FLAVOR);
  MPI_Win_free(&window);
}

}  // namespace
}  // namespace ingot::test
