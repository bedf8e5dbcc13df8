/* Gets into the trouble that its first argument names. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define LARGE (1 << 20)

static int rank;
static int data[LARGE];

static void Receive(int from) { MPI_Recv(data, 1, MPI_INT, from, 5, WORLD, MPI_STATUS_IGNORE); }

static void* SendLate(void* seconds) {
  sleep(*(const int*)seconds);
  MPI_Send(&rank, 1, MPI_INT, 1, 5, WORLD);
  return NULL;
}

/* Rank 1 dies. Ranks 0 and 2 print what their calls return, taking so many seconds over it. Only
 * rank 0 has talked to it. */
static void Survive(int seconds) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (rank == 0) MPI_Ssend(data, 1, MPI_INT, 1, 5, WORLD);
  if (rank == 1) {
    Receive(0);
    usleep(100000);
    raise(SIGKILL);
  }
  int codes[5];
  codes[0] = MPI_Recv(data, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
  sleep(seconds);
  codes[1] = MPI_Send(data, LARGE, MPI_INT, 1, 0, WORLD);
  codes[2] = MPI_Probe(1, 0, WORLD, MPI_STATUS_IGNORE);
  codes[3] = MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
  codes[4] =
      MPI_Sendrecv_replace(data, 1, MPI_INT, 2 - rank, 0, 2 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  printf("%d %d %d %d %d\n", codes[0], codes[1], codes[2], codes[3], codes[4]);
}

/* Two ranks trade numbered messages of many sizes until the file exists. */
static void Stream(const char* stop) {
  static int in[LARGE];
  int round = 0;
  for (int stopping = 0; !stopping; ++round) {
    const int count = round % 8 == 7 ? LARGE / 4 : 1 + round * 977 % 1400;
    for (int i = 0; i < count; ++i) data[i] = round * 31 + i + rank;
    MPI_Status status;
    MPI_Sendrecv(data, count, MPI_INT, 1 - rank, round, in, LARGE, MPI_INT, 1 - rank, MPI_ANY_TAG,
                 WORLD, &status);
    for (int i = 0; i < count; ++i) {
      if (status.MPI_TAG != round || in[i] != round * 31 + i + 1 - rank) MPI_Abort(WORLD, 9);
    }
    if (round % 16 != 15) continue;
    if (rank == 0) printf("round %d\n", round);
    stopping = access(stop, F_OK) == 0;
    MPI_Bcast(&stopping, 1, MPI_INT, 0, WORLD);
  }
}

/* Rank 1 watches its window with no MPI call, so only the transport can bring the last put. */
static void AccessUnaided(void) {
  enum { WORDS = 4096, SMALL = 300 };
  static int values[WORDS], back[SMALL];
  MPI_Win win;
  MPI_Win_create(data, sizeof values, sizeof(int), MPI_INFO_NULL, WORLD, &win);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  for (int round = 1; round <= 2; ++round) {
    MPI_Barrier(WORLD);
    if (rank != 0) continue;
    if (round == 2) usleep(200000);
    MPI_Put(values, WORDS, MPI_INT, 1, 0, WORDS, MPI_INT, win);
    MPI_Win_flush_all(win);
    for (int i = 0, value = 0; i < SMALL; ++i, MPI_Win_flush_local(1, win)) {
      value = round * SMALL + i;
      MPI_Put(&value, 1, MPI_INT, 1, i, 1, MPI_INT, win);
    }
    MPI_Win_flush_all(win);
    for (int i = 0; i < SMALL; ++i) MPI_Get(&back[i], 1, MPI_INT, 1, i, 1, MPI_INT, win);
    MPI_Win_flush_local_all(win);
    for (int i = 0; i < SMALL; ++i) {
      if (back[i] != round * SMALL + i) MPI_Abort(WORLD, 3);
    }
    MPI_Put(&round, 1, MPI_INT, 1, WORDS - 1, 1, MPI_INT, win);
    MPI_Win_flush_all(win);
  }
  while (rank == 1 && ((volatile int*)data)[WORDS - 1] != 2) usleep(1000);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

/* Each rank that has had its message stays out of MPI until the last has had its own. */
static void Scatter(void) {
  int size = 0;
  char last[64];
  MPI_Comm_size(WORLD, &size);
  snprintf(last, sizeof last, "/tmp/scattered-%d", (int)getppid());
  for (int to = 1; to < size && rank == 0; ++to) MPI_Ssend(data, 1, MPI_INT, to, 5, WORLD);
  if (rank != 0) Receive(0);
  if (rank == size - 1) fclose(fopen(last, "w"));
  while (access(last, F_OK) != 0) usleep(10000);
  MPI_Barrier(WORLD);
  if (rank == 0) remove(last);
}

int main(int argc, char** argv) {
  const char* role = argc > 1 ? argv[1] : "";
  const char* detail = argc > 2 ? argv[2] : "0";
  int seconds = (int)strtol(detail, NULL, 10);
  int level = strstr(role, "thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, level, &level);
  MPI_Comm_rank(WORLD, &rank);
#define ROLE(name) if (strcmp(role, name) == 0)
  ROLE("survive") Survive(seconds);
  ROLE("unaided") AccessUnaided();
  ROLE("scatter") Scatter();
  ROLE("stream") Stream(detail);
  ROLE("thread-deadlock") Receive(1 - rank);
  ROLE("deadlock") {
    if (rank == 0) Receive(1);
    if (rank == 1) MPI_Ssend(data, 1, MPI_INT, 0, 6, WORLD);
    if (rank == 2) MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  }
  ROLE("slow") { /* Rank 0 computes while rank 1 fills the way to it. */
    MPI_Barrier(WORLD);
    printf("ready %d %d\n", rank, (int)getpid());
    if (rank == 0) sleep(seconds);
    for (int i = 0; i < 200 && rank < 2; ++i) {
      if (rank == 1) MPI_Send(data, 4000, MPI_INT, 0, 5, WORLD);
      if (rank == 0) MPI_Recv(data, 4000, MPI_INT, 1, 5, WORLD, MPI_STATUS_IGNORE);
    }
  }
  ROLE("thread") { /* Both main threads wait, but rank 0 has another. */
    pthread_t helper = 0;
    if (rank == 0) pthread_create(&helper, NULL, SendLate, &seconds);
    Receive(1 - rank);
    rank == 0 ? pthread_join(helper, NULL) : MPI_Send(data, 1, MPI_INT, 0, 5, WORLD);
  }
  ROLE("other-call") {
    if (rank == 0) MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    if (rank == 1) MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank == 1) puts("returned");
  }
  ROLE("both-send") {
    if (rank == 0) MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    if (rank == 1) MPI_Gather(data, 1, MPI_INT, NULL, 1, MPI_INT, 0, WORLD);
    MPI_Barrier(WORLD);
  }
  ROLE("other-op") MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, rank ? MPI_MAX : MPI_SUM, WORLD);
  ROLE("other-count") MPI_Bcast(data, 1 + rank, MPI_INT, 0, WORLD);
  return MPI_Finalize();
}
