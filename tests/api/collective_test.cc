// Collective communication.
#include "tests/api/checks.h"
#include "tests/api/collective_forms.h"

namespace ingot::test {
namespace {

// Rank r's `out[i]` is 10 r + i. The "v" and "w" forms lay blocks out in the reverse of rank order.
struct Blocks {
  Blocks() {
    for (int i = 0; i < kMostRanks; ++i) out[i] = 10 * me + i;
    Clear(expected);
  }

  const int root = ranks - 1;
  const Numbers ones = {1, 1, 1, 1, 1, 1, 1, 1};
  const Numbers reversed = {root,     root - 1, root - 2, root - 3,
                            root - 4, root - 5, root - 6, root - 7};
  int out[kMostRanks];
  int in[kMostRanks];
  int expected[kMostRanks];
};

API_TEST(Collective, Barrier) {
  MPI_Request request;
  int flag = 0;
  OK(MPI_Barrier, MPI_COMM_WORLD);
  // Rank 0 cannot leave before the others enter, which they do only after its message.
  for (const bool persistent : {false, true}) {
    if (persistent) OK(MPI_Barrier_init, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    if (me != 0) MPI_Recv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    persistent ? OK(MPI_Start, &request) : OK(MPI_Ibarrier, MPI_COMM_WORLD, &request);
    if (me == 0 && ranks > 1) {
      MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
      True(!flag);
      for (int rank = 1; rank < ranks; ++rank)
        MPI_Send(nullptr, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    }
    Complete(&request);
  }
  MPI_Request_free(&request);
  FAILS(MPI_ERR_COMM, MPI_Barrier, MPI_COMM_NULL);
  FAILS(MPI_ERR_COMM, MPI_Ibarrier, MPI_COMM_NULL, &request);
  FAILS(MPI_ERR_COMM, MPI_Barrier_init, MPI_COMM_NULL, MPI_INFO_NULL, &request);
}

API_TEST(Collective, Rooted) {
  auto [root, ones, reversed, out, in, expected] = Blocks();
  if (me != root) expected[0] = 10 * root;
  GIVES(MPI_Bcast, MPI_Ibcast, me == root ? out : in, 1, MPI_INT, root, MPI_COMM_WORLD);
  expected[0] = 10 * root + me;
  GIVES(MPI_Scatter, MPI_Iscatter, out, 1, MPI_INT, in, 1, MPI_INT, root, MPI_COMM_WORLD);
  expected[0] = 10 * root + root - me;
  GIVES(MPI_Scatterv, MPI_Iscatterv, out, ones, reversed, MPI_INT, in, 1, MPI_INT, root,
        MPI_COMM_WORLD);
  expected[0] = me == root ? 5 * ranks * root : -1;
  GIVES(MPI_Reduce, MPI_Ireduce, out, in, 1, MPI_INT, MPI_SUM, root, MPI_COMM_WORLD);
  for (int i = 0; me == root && i < ranks; ++i) expected[i] = 10 * i;
  GIVES(MPI_Gather, MPI_Igather, out, 1, MPI_INT, in, 1, MPI_INT, root, MPI_COMM_WORLD);
  std::reverse(expected, expected + ranks);
  GIVES(MPI_Gatherv, MPI_Igatherv, out, 1, MPI_INT, in, ones, reversed, MPI_INT, root,
        MPI_COMM_WORLD);
  REFUSES(MPI_ERR_ROOT, MPI_Bcast, MPI_Ibcast, in, 1, MPI_INT, ranks, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_ROOT, MPI_Scatter, MPI_Iscatter, out, 1, MPI_INT, in, 1, MPI_INT, ranks,
          MPI_COMM_WORLD);
  REFUSES(MPI_ERR_ROOT, MPI_Scatterv, MPI_Iscatterv, out, ones, reversed, MPI_INT, in, 1, MPI_INT,
          ranks, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_ROOT, MPI_Reduce, MPI_Ireduce, out, in, 1, MPI_INT, MPI_SUM, MPI_ROOT,
          MPI_COMM_WORLD);
  REFUSES(MPI_ERR_ROOT, MPI_Gather, MPI_Igather, out, 1, MPI_INT, in, 1, MPI_INT, -1,
          MPI_COMM_WORLD);
  REFUSES(MPI_ERR_ROOT, MPI_Gatherv, MPI_Igatherv, out, 1, MPI_INT, in, ones, reversed, MPI_INT,
          ranks, MPI_COMM_WORLD);
}

API_TEST(Collective, AllToAll) {
  auto [root, ones, reversed, out, in, expected] = Blocks();
  const Numbers bytes = {0, 4, 8, 12, 16, 20, 24, 28};
  const Numbers negative = {-1, -1, -1, -1, -1, -1, -1, -1};
  MPI_Datatype types[kMostRanks];
  std::fill_n(types, kMostRanks, MPI_INT);
  for (int i = 0; i < ranks; ++i) expected[i] = 10 * i;
  GIVES(MPI_Allgather, MPI_Iallgather, out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
  std::reverse(expected, expected + ranks);
  GIVES(MPI_Allgatherv, MPI_Iallgatherv, out, 1, MPI_INT, in, ones, reversed, MPI_INT,
        MPI_COMM_WORLD);
  for (int i = 0; i < ranks; ++i) expected[i] = 10 * i + me;
  GIVES(MPI_Alltoall, MPI_Ialltoall, out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
  GIVES(MPI_Alltoallw, MPI_Ialltoallw, out, ones, bytes, types, in, ones, bytes, types,
        MPI_COMM_WORLD);
  for (int i = 0; i < ranks; ++i) expected[root - i] = 10 * i + root - me;
  GIVES(MPI_Alltoallv, MPI_Ialltoallv, out, ones, reversed, MPI_INT, in, ones, reversed, MPI_INT,
        MPI_COMM_WORLD);
  REFUSES(MPI_ERR_COUNT, MPI_Allgather, MPI_Iallgather, out, -1, MPI_INT, in, 1, MPI_INT,
          MPI_COMM_WORLD);
  REFUSES(MPI_ERR_COUNT, MPI_Allgatherv, MPI_Iallgatherv, out, 1, MPI_INT, in, negative, reversed,
          MPI_INT, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_TYPE, MPI_Alltoall, MPI_Ialltoall, out, 1, MPI_DATATYPE_NULL, in, 1, MPI_INT,
          MPI_COMM_WORLD);
  REFUSES(MPI_ERR_COUNT, MPI_Alltoallv, MPI_Ialltoallv, out, negative, reversed, MPI_INT, in, ones,
          reversed, MPI_INT, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_COUNT, MPI_Alltoallw, MPI_Ialltoallw, out, ones, bytes, types, in, negative,
          bytes, types, MPI_COMM_WORLD);
}

API_TEST(Collective, Reductions) {
  auto [root, ones, reversed, out, in, expected] = Blocks();
  expected[0] = 5 * ranks * root;
  GIVES(MPI_Allreduce, MPI_Iallreduce, out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  expected[0] += ranks * me;
  GIVES(MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, ones, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  GIVES(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, 1, MPI_INT, MPI_SUM,
        MPI_COMM_WORLD);
  expected[0] = 5 * me * (me + 1);
  GIVES(MPI_Scan, MPI_Iscan, out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  // Rank 0's result is undefined.
  int undefined = 0;
  expected[0] = me == 0 ? -1 : 5 * me * (me - 1);
  GIVES(MPI_Exscan, MPI_Iexscan, out, me == 0 ? &undefined : in, 1, MPI_INT, MPI_SUM,
        MPI_COMM_WORLD);
  REFUSES(MPI_ERR_OP, MPI_Allreduce, MPI_Iallreduce, out, in, 1, MPI_FLOAT, MPI_BAND,
          MPI_COMM_WORLD);
  REFUSES(MPI_ERR_OP, MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, ones, MPI_INT, MPI_OP_NULL,
          MPI_COMM_WORLD);
  REFUSES(MPI_ERR_OP, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, 1, MPI_INT,
          MPI_REPLACE, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_OP, MPI_Scan, MPI_Iscan, out, in, 1, MPI_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  REFUSES(MPI_ERR_OP, MPI_Exscan, MPI_Iexscan, out, in, 1, MPI_INT, MPI_NO_OP, MPI_COMM_WORLD);
}

template <class Count>
void Subtract(void* in, void* inout, Count* count, MPI_Datatype*) {
  for (Count i = 0; i < *count; ++i)
    static_cast<int*>(inout)[i] = static_cast<int*>(in)[i] - static_cast<int*>(inout)[i];
}

API_TEST(Collective, UserOperations) {
  const int in[] = {10, 20};
  int inout[] = {1, 2};
  int commutes = -1;
  MPI_Op op;
  FAILS_C(MPI_ERR_ARG, MPI_Op_create, nullptr, 0, &op);
  OK_C(MPI_Op_create, Subtract, 0, &op);
  OK(MPI_Op_commutative, op, &commutes);
  Equal(commutes, 0);
  OK(MPI_Op_commutative, MPI_SUM, &commutes);
  Equal(commutes, 1);
  OK_C(MPI_Reduce_local, in, inout, 2, MPI_INT, op);
  EqualInts(inout, {9, 18});
  OK(MPI_Op_free, &op);
  Equal(op, MPI_OP_NULL);
  FAILS(MPI_ERR_OP, MPI_Op_commutative, op, &commutes);
  FAILS_C(MPI_ERR_OP, MPI_Reduce_local, in, inout, 2, MPI_INT, op);
  op = MPI_SUM;
  FAILS(MPI_ERR_OP, MPI_Op_free, &op);
}

API_TEST(Collective, AliasedAlltoallvIsRefused) {
  auto [root, ones, reversed, out, in, expected] = Blocks();
  FAILS_C(MPI_ERR_BUFFER, MPI_Alltoallv, out, ones, reversed, MPI_INT, out, ones, reversed, MPI_INT,
          MPI_COMM_WORLD);
}

}  // namespace
}  // namespace ingot::test
