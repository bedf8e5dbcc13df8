/* Programs with something planted in them, for the profile and `ingot status` to find. */
#include <signal.h>

#include "role.h"

enum { kRounds = 20, kWords = 1 << 15 };

static double words[2][kWords];

__attribute__((noinline)) void Solve(int late) {
  if (rank == late) usleep(5000);
  MPI_Allreduce(MPI_IN_PLACE, words[0], 2, MPI_DOUBLE, MPI_SUM, WORLD);
}

ROLE(BeLate) {
  for (int round = 0; round < 150; ++round) Solve(size - 2);
}

/* Rank 0 spins on a test of the detail's kind, for what rank 1 is slow to do. */
ROLE(KeepTesting) {
  for (int round = 0; round < 100; ++round) {
    if (rank == 1) usleep(5000);
    MPI_Request request;
    if (Given("barrier")) {
      MPI_Ibarrier(WORLD, &request);
    } else if (rank == (Given("send") ? 0 : 1)) {
      MPI_Issend(NULL, 0, MPI_INT, 1 - rank, 0, WORLD, &request);
    } else {
      for (int found = !Given("probe"); !found;) MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
      MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 0, WORLD, &request);
    }
    for (int done = rank; !done;) MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

/* Both ranks wait for half of the time, and neither is at fault. */
ROLE(TakeTurns) {
  for (int turn = 0; turn < 100; ++turn) {
    if (turn % 2 == rank) usleep(5000);
    MPI_Bcast(words[0], 1, MPI_DOUBLE, turn % 2, WORLD);
  }
}

static void PassOn(MPI_Comm comm, int count) {
  MPI_Request request;
  MPI_Irecv(words[1], count, MPI_DOUBLE, (rank + size - 1) % size, 0, comm, &request);
  MPI_Send(words[0], count, MPI_DOUBLE, (rank + 1) % size, 0, comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

THREADED_ROLE(MakeKnownCalls) {
  MPI_Comm named;
  MPI_Comm_dup(WORLD, &named);
  MPI_Comm_set_name(named, "<img src=x onerror=\"document.title='run'\"> & \\");
  for (int round = 0; round < kRounds; ++round) {
    PassOn(WORLD, 1);
    PassOn(named, kWords);
  }
  MPI_Pcontrol(0);
  PassOn(WORLD, 100);
  MPI_Pcontrol(1);
  MPI_Datatype triple;
  MPI_Type_contiguous(3, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  const int counts[] = {rank + 1, rank + 1, rank + 1, rank + 1};
  MPI_Alltoallv(words[0], counts, (int[]){0, 0, 0, 0}, triple, words[1], (int[]){1, 2, 3, 4},
                (int[]){0, 1, 3, 6}, triple, WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, words[0], 5, triple, WORLD);
  MPI_Comm_free(&named);
}

/* Each makes a communicator, so that no table may grow with those either. */
ROLE(CallForLong) {
  for (int round = NumberIn("ROUNDS"); round > 0; --round) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    PassOn(comm, NumberIn("WORDS") > 0 ? NumberIn("WORDS") : 1);
    MPI_Comm_free(&comm);
  }
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  while (status != NULL && fgets(line, sizeof line, status) != NULL) {
    if (rank == 0 && strncmp(line, "RssAnon:", 8) == 0) printf("%s", line + 8);
  }
  CHECK(status != NULL && fclose(status) == 0);
}

/* The last rank computes, or aborts. */
ROLE(NeverFinish) {
  for (int round = 0; round < kRounds; ++round) PassOn(WORLD, 1);
  MPI_Barrier(WORLD);
  if (rank == size - 1 && Given("abort")) MPI_Abort(WORLD, 7);
  if (rank == size - 1) AwaitOutsideMpi("never", 0);
  MPI_Barrier(WORLD);
}

ROLE(BeEverywhere) {
  for (int round = 0; round < 100; ++round) MPI_Barrier(WORLD);
  MPI_Comm late;
  MPI_Comm_split(WORLD, rank == 1 || rank == 4, 0, &late);
  for (int round = 0; round < 100; ++round) MPI_Barrier(late);
  Tell("running", rank);
  MPI_Request request;
  if (rank == 0) MPI_Recv(NULL, 0, MPI_INT, 1, 7, WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) AwaitOutsideMpi("go", 0);
  if (rank == 2) MPI_Irecv(NULL, 0, MPI_INT, 1, 7, WORLD, &request);
  for (int done = 0; rank == 2 && !done; usleep(500)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  if (rank == 3) raise(SIGSTOP);
  for (int other = 0; rank == 1 && other <= 2; other += 2)
    MPI_Send(NULL, 0, MPI_INT, other, 7, WORLD);
  if (rank == 1 || rank == 4) MPI_Barrier(late);
}

/* Each holds its own window's lock, and wants the other's. With "slow", one lets go in the end. */
ROLE(CrossLocks) {
  void* base;
  MPI_Win win;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &win);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
  MPI_Barrier(WORLD);
  if (Given("slow") && rank == 0) {
    sleep(4);
  } else {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, win);
    MPI_Win_unlock(1 - rank, win);
  }
  MPI_Win_unlock(rank, win);
  MPI_Win_free(&win);
}

/* Rank 0 tests for what rank 1 sends only after it has heard from rank 0, which gives up at last.
 */
ROLE(TestInVain) {
  MPI_Request request;
  MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 3, WORLD, &request);
  int done = 0;
  for (const double start = MPI_Wtime(); rank == 0 && MPI_Wtime() < start + 7; usleep(200))
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Send(NULL, 0, MPI_INT, 1 - rank, 3, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}
