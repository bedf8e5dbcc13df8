// One-sided communication.
#include "tests/api/checks.h"

namespace ingot::test {
namespace {

// Rank r exposes the ints 10 r, 10 r + 1, 10 r + 2 and 10 r + 3.
struct Exposed {
  Exposed() {
    OK_C(MPI_Win_create, cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    OK(MPI_Win_set_errhandler, win, MPI_ERRORS_RETURN);
  }
  Exposed(const Exposed&) = delete;
  ~Exposed() {
    OK(MPI_Win_free, &win);
    Equal(win, MPI_WIN_NULL);
  }

  int cells[4] = {10 * me, 10 * me + 1, 10 * me + 2, 10 * me + 3};
  MPI_Win win = MPI_WIN_NULL;
};

API_TEST(OneSided, Creation) {
  int* base = nullptr;
  int* queried = nullptr;
  MPI_Aint size = 0;
  Number unit;
  MPI_Win win;
  MPI_Group group;
  MPI_Info used;
  MPI_Info info = InfoWith("accumulate_ordering", "none");
  OK_C(MPI_Win_allocate, 8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  int flag = 0;
  OK(MPI_Win_get_attr, win, MPI_WIN_BASE, &queried, &flag);
  True(flag && base != nullptr && queried == base);
  OK(MPI_Win_get_group, win, &group);
  ConsumeWorldGroup(group);
  OK(MPI_Win_set_info, win, info);
  OK(MPI_Win_get_info, win, &used);
  ConsumeInfo(used, "accumulate_ordering", "none");
  OK(MPI_Win_free, &win);

  OK_C(MPI_Win_allocate_shared, 8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  *base = me;
  MPI_Win_fence(0, win);
  OK_C(MPI_Win_shared_query, win, next, &size, unit, &queried);
  True(size == 8 && unit.value() == 4 && *queried == next);
  Equal(queried - base, 2 * (next - me));
  FAILS_C(MPI_ERR_RANK, MPI_Win_shared_query, win, ranks, &size, unit, &queried);
  FAILS(MPI_ERR_RMA_FLAVOR, MPI_Win_attach, win, &flag, sizeof flag);
  FAILS(MPI_ERR_RMA_FLAVOR, MPI_Win_detach, win, &flag);
  OK(MPI_Win_free, &win);

  FAILS(MPI_ERR_WIN, MPI_Win_free, &win);
  FAILS(MPI_ERR_WIN, MPI_Win_get_group, MPI_WIN_NULL, &group);
  FAILS(MPI_ERR_WIN, MPI_Win_set_info, MPI_WIN_NULL, info);
  FAILS(MPI_ERR_WIN, MPI_Win_get_info, MPI_WIN_NULL, &used);
  FAILS_C(MPI_ERR_DISP, MPI_Win_create, &flag, 4, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  FAILS_C(MPI_ERR_SIZE, MPI_Win_allocate, -1, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  FAILS_C(MPI_ERR_SIZE, MPI_Win_allocate_shared, -1, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  FAILS(MPI_ERR_COMM, MPI_Win_create_dynamic, MPI_INFO_NULL, MPI_COMM_NULL, &win);
  MPI_Info_free(&info);
}

void PutsIntoAttached(bool attach_nothing_too) {
  int cell = -1;
  MPI_Aint address = 0;
  MPI_Win win;
  OK(MPI_Win_create_dynamic, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  OK(MPI_Win_attach, win, &cell, sizeof cell);
  FAILS(MPI_ERR_RMA_ATTACH, MPI_Win_attach, win, &cell, sizeof cell);
  if (attach_nothing_too) MPI_Win_attach(win, &cell, 0);
  MPI_Get_address(&cell, &address);
  MPI_Sendrecv_replace(&address, 1, MPI_AINT, previous, 0, next, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  OK(MPI_Win_fence, 0, win);
  OK_C(MPI_Put, &me, 1, MPI_INT, next, address, 1, MPI_INT, win);
  OK(MPI_Win_fence, 0, win);
  Equal(cell, previous);
  OK(MPI_Win_detach, win, &cell);
  MPI_Win_free(&win);
}

API_TEST(OneSided, DynamicWindow) { PutsIntoAttached(false); }
API_TEST(OneSided, EmptyAttachKeepsRegion) { PutsIntoAttached(true); }

API_TEST(OneSided, Operations) {
  Exposed exposed;
  MPI_Win win = exposed.win;
  const int five = 5;
  const int expected = 10 * next + 1;
  int got[4] = {};
  FAILS_C(MPI_ERR_RMA_SYNC, MPI_Put, &me, 1, MPI_INT, next, 0, 1, MPI_INT, win);
  OK(MPI_Win_fence, MPI_MODE_NOPRECEDE, win);
  OK_C(MPI_Put, &me, 1, MPI_INT, next, 0, 1, MPI_INT, win);
  OK_C(MPI_Get, &got[0], 1, MPI_INT, next, 1, 1, MPI_INT, win);
  OK_C(MPI_Accumulate, &five, 1, MPI_INT, next, 2, 1, MPI_INT, MPI_SUM, win);
  OK_C(MPI_Get_accumulate, &five, 1, MPI_INT, &got[1], 1, MPI_INT, next, 3, 1, MPI_INT, MPI_REPLACE,
       win);
  OK(MPI_Win_fence, 0, win);
  OK(MPI_Compare_and_swap, &five, &expected, &got[2], MPI_INT, next, 1, win);
  OK(MPI_Fetch_and_op, &five, &got[3], MPI_INT, next, 3, MPI_PROD, win);
  FAILS_C(MPI_ERR_RANK, MPI_Get, got, 1, MPI_INT, ranks, 0, 1, MPI_INT, win);
  FAILS_C(MPI_ERR_OP, MPI_Accumulate, &five, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_NO_OP, win);
  FAILS_C(MPI_ERR_OP, MPI_Get_accumulate, &five, 1, MPI_INT, got, 1, MPI_INT, next, 0, 1, MPI_INT,
          MPI_OP_NULL, win);
  FAILS(MPI_ERR_TYPE, MPI_Compare_and_swap, &five, &five, got, MPI_FLOAT, next, 0, win);
  FAILS(MPI_ERR_RMA_RANGE, MPI_Fetch_and_op, &five, got, MPI_INT, next, 4, MPI_SUM, win);
  FAILS(MPI_ERR_ASSERT, MPI_Win_fence, MPI_MODE_RDONLY, win);
  OK(MPI_Win_fence, MPI_MODE_NOSUCCEED, win);
  EqualInts(got, {expected, 10 * next + 3, expected, 5});
  EqualInts(exposed.cells, {previous, 5, 10 * me + 7, 25});
}

API_TEST(OneSided, RequestsInPassiveEpoch) {
  Exposed exposed;
  MPI_Win win = exposed.win;
  const int five = 5;
  int got[2] = {};
  MPI_Request requests[4];
  FAILS_C(MPI_ERR_RMA_SYNC, MPI_Rput, &me, 1, MPI_INT, next, 0, 1, MPI_INT, win, requests);
  FAILS_C(MPI_ERR_RMA_SYNC, MPI_Rget, got, 1, MPI_INT, next, 1, 1, MPI_INT, win, requests);
  FAILS_C(MPI_ERR_RMA_SYNC, MPI_Raccumulate, &five, 1, MPI_INT, next, 2, 1, MPI_INT, MPI_SUM, win,
          requests);
  FAILS_C(MPI_ERR_RMA_SYNC, MPI_Rget_accumulate, &five, 1, MPI_INT, got, 1, MPI_INT, next, 3, 1,
          MPI_INT, MPI_SUM, win, requests);
  OK(MPI_Win_lock_all, 0, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_lock_all, 0, win);
  OK_C(MPI_Rput, &me, 1, MPI_INT, next, 0, 1, MPI_INT, win, &requests[0]);
  OK_C(MPI_Rget, &got[0], 1, MPI_INT, next, 1, 1, MPI_INT, win, &requests[1]);
  OK_C(MPI_Raccumulate, &five, 1, MPI_INT, next, 2, 1, MPI_INT, MPI_SUM, win, &requests[2]);
  OK_C(MPI_Rget_accumulate, &five, 1, MPI_INT, &got[1], 1, MPI_INT, next, 3, 1, MPI_INT, MPI_SUM,
       win, &requests[3]);
  OK(MPI_Waitall, 4, requests, MPI_STATUSES_IGNORE);
  EqualInts(got, {10 * next + 1, 10 * next + 3});
  OK(MPI_Win_flush_all, win);
  MPI_Barrier(MPI_COMM_WORLD);
  OK(MPI_Win_sync, win);
  EqualInts(exposed.cells, {previous, 10 * me + 1, 10 * me + 7, 10 * me + 8});
  OK(MPI_Win_unlock_all, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_unlock_all, win);
  FAILS(MPI_ERR_WIN, MPI_Win_sync, MPI_WIN_NULL);
}

API_TEST(OneSided, LocksAndFlushes) {
  Exposed exposed;
  MPI_Win win = exposed.win;
  int got = -1;
  FAILS(MPI_ERR_LOCKTYPE, MPI_Win_lock, -1, next, 0, win);
  OK(MPI_Win_lock, MPI_LOCK_EXCLUSIVE, next, 0, win);
  MPI_Get(&got, 1, MPI_INT, next, 1, 1, MPI_INT, win);
  OK(MPI_Win_flush_local, next, win);
  Equal(got, 10 * next + 1);
  MPI_Put(&me, 1, MPI_INT, next, 0, 1, MPI_INT, win);
  OK(MPI_Win_flush, next, win);
  MPI_Get(&got, 1, MPI_INT, next, 0, 1, MPI_INT, win);
  OK(MPI_Win_flush_local_all, win);
  Equal(got, me);
  OK(MPI_Win_unlock, next, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_unlock, next, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush, next, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush_local, next, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush_all, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush_local_all, win);
}

API_TEST(OneSided, PostStartCompleteWait) {
  Exposed exposed;
  MPI_Win win = exposed.win;
  MPI_Group origin = GroupOfRank(previous);
  MPI_Group target = GroupOfRank(next);
  int flag = 0;
  for (const int cell : {0, 1}) {
    OK(MPI_Win_post, origin, 0, win);
    OK(MPI_Win_start, target, 0, win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_post, origin, 0, win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_start, target, 0, win);
    MPI_Put(&me, 1, MPI_INT, next, cell, 1, MPI_INT, win);
    OK(MPI_Win_complete, win);
    if (cell == 0) OK(MPI_Win_wait, win);
    while (cell == 1 && flag == 0) OK(MPI_Win_test, win, &flag);
    Equal(exposed.cells[cell], previous);
  }
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_complete, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_wait, win);
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_test, win, &flag);
  MPI_Group_free(&origin);
  MPI_Group_free(&target);
}

API_TEST(OneSided, NullBaseIsRefused) {
  MPI_Win win;
  FAILS_C(MPI_ERR_BASE, MPI_Win_create, nullptr, 8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
}

API_TEST(OneSided, AccumulateNeedsOneBasicType) {
  const Exposed exposed;
  MPI_Win_fence(0, exposed.win);
  FAILS_C(MPI_ERR_TYPE, MPI_Accumulate, &me, 1, MPI_INT, next, 0, 1, MPI_FLOAT, MPI_SUM,
          exposed.win);
  MPI_Win_fence(0, exposed.win);
}

API_TEST(OneSided, SwapTakesFortranKinds) {
  const Exposed exposed;
  MPI_Datatype kind;
  int got = -1;
  MPI_Type_create_f90_integer(9, &kind);
  MPI_Win_fence(0, exposed.win);
  OK(MPI_Compare_and_swap, &me, &me, &got, kind, next, 1, exposed.win);
  MPI_Win_fence(0, exposed.win);
  Equal(got, 10 * next + 1);
}

API_TEST(OneSided, InvalidHintIsIgnored) {
  const Exposed exposed;
  MPI_Info info = InfoWith("no_locks", "banana");
  MPI_Info used;
  OK(MPI_Win_set_info, exposed.win, info);
  OK(MPI_Win_get_info, exposed.win, &used);
  ConsumeInfo(used, "no_locks", "false");
  MPI_Info_free(&info);
}

API_TEST(OneSided, AllocationIsAlignedAsAsked) {
  MPI_Info info = InfoWith("mpi_minimum_memory_alignment", "65536");
  char* base = nullptr;
  MPI_Win win;
  OK_C(MPI_Win_allocate, 8, 1, info, MPI_COMM_WORLD, &base, &win);
  Equal(reinterpret_cast<uintptr_t>(base) % 65536, 0);
  MPI_Win_free(&win);
  MPI_Info_free(&info);
}

}  // namespace
}  // namespace ingot::test
