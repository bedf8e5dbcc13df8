/* Collectives through a node's shared memory: what they cost on a large node, and how they end. */
#include <signal.h>

#include "role.h"

static int Sum(MPI_Comm comm, int* sum) {
  *sum = 1;
  return MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INT, MPI_SUM, comm);
}

static void ShareMemory(MPI_Comm comm) {
  for (int i = 0, sum = 0; i < 64; ++i) Sum(comm, &sum);
}

/* The lines of one of the kernel's files that have a text, and the number after it in the last. */
static int CountLines(const char* path, const char* text, long* number) {
  FILE* file = fopen(path, "r");
  int count = 0;
  for (char line[512]; fgets(line, sizeof line, file) != NULL;) {
    const char* found = strstr(line, text);
    if (found != NULL) *number = strtol(found + strlen(text), NULL, 10), ++count;
  }
  fclose(file);
  return count;
}

/* Rank 0 prints the most shared segments that any rank has mapped, and the most KiB of them. */
ROLE(RunEveryDenseCollective) {
  enum { kEach = 256 };
  int* out = calloc((size_t)size * kEach, sizeof(int));
  int* in = calloc((size_t)size * kEach, sizeof(int));
  for (int i = 0; i < size * kEach; ++i) out[i] = rank;
  for (int round = Given("again") ? 3 : 1; round > 0; --round) {
    MPI_Alltoall(out, kEach, MPI_INT, in, kEach, MPI_INT, WORLD);
    for (int i = 0; i < size * kEach; ++i) CHECK(in[i] == i / kEach);
    MPI_Allreduce(out, in, size * kEach, MPI_INT, MPI_MAX, WORLD);
    for (int i = 0; i < size * kEach; ++i) CHECK(in[i] == size - 1);
    MPI_Allgather(out, kEach, MPI_INT, in, kEach, MPI_INT, WORLD);
    for (int i = 0; i < size * kEach; ++i) CHECK(in[i] == i / kEach);
    MPI_Reduce_scatter_block(out, in, kEach, MPI_INT, MPI_SUM, WORLD);
    CHECK(in[kEach - 1] == size * (size - 1) / 2);
    MPI_Barrier(WORLD);
  }
  long most[2];
  most[0] = CountLines("/proc/self/maps", "memfd:ingot", &most[1]);
  CountLines("/proc/self/smaps_rollup", "Pss_Shmem:", &most[1]);
  MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_LONG, MPI_MAX, WORLD);
  if (rank == 0) printf("%ld %ld\n", most[0], most[1]);
  free(out);
  free(in);
}

ROLE(ManyCommunicatorsShareOrSend) {
  MPI_Comm comms[80];
  for (int i = 0, sum = 0; i < 80; ++i) {
    MPI_Comm_dup(WORLD, &comms[i]);
    ShareMemory(comms[i]);
    CHECK(Sum(comms[i], &sum) == MPI_SUCCESS && sum == size);
  }
  for (int i = 0; i < 80; ++i) MPI_Comm_free(&comms[i]);
}

ROLE(DieBeforeAMeeting) {
  int sum = 0;
  ReturnErrors();
  ShareMemory(WORLD);
  if (rank == 1) AwaitOutsideMpi("waiting", 0), AwaitOutsideMpi("waiting", 2), raise(SIGKILL);
  Tell("waiting", rank);
  int class = MPI_SUCCESS;
  MPI_Error_class(Sum(WORLD, &sum), &class);
  printf("%s\n", class == MPI_ERR_PROC_ABORTED ? "told" : "not told");
  fflush(stdout);
}

ROLE(MeetForDifferentCalls) {
  int sum = 0;
  ShareMemory(WORLD);
  rank == 1 ? MPI_Barrier(WORLD) : Sum(WORLD, &sum);
}

ROLE(StayAwayFromAMeeting) {
  ShareMemory(WORLD);
  rank == 1 ? MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE) : MPI_Barrier(WORLD);
}
