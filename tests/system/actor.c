/* Misbehaves in the way that its first argument names. Rank 1 does it; the others wait in MPI. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int* volatile nowhere;
static volatile int zero;

__attribute__((noinline)) int recurse(int depth) {
  volatile char frame[512];
  frame[0] = (char)depth;
  return zero ? 0 : recurse(depth + 1) + frame[0];
}

__attribute__((noinline)) void misstep(const char* how) {
  if (strcmp(how, "null") == 0) *nowhere = 1;
  if (strcmp(how, "deep") == 0) recurse(0);
  if (strcmp(how, "abort") == 0) abort();
  raise(atoi(how));
  zero = 0; /* Keeps the frame, which a tail call would not. */
}

static void leave(int signal) { _exit(signal); }

/* Asks for as many bytes as the second argument says. */
static void consume(const char* role, char** argv) {
  void* memory;
  MPI_Win window;
  if (strcmp(role, "alloc") == 0) MPI_Alloc_mem(atol(argv[2]), MPI_INFO_NULL, &memory);
  if (strcmp(role, "window") == 0) {
    MPI_Win_allocate_shared(atol(argv[2]), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_free(&window);
  }
}

int main(int argc, char** argv) {
  const char* role = argc > 1 ? argv[1] : "";
  int rank = 0;
  int data[2] = {0, 0};
  if (strcmp(role, "early") == 0) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(role, "early-misstep") == 0) misstep(argv[2]);
  if (strcmp(role, "own-handler") == 0) signal(SIGSEGV, leave);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(role, "cuda") == 0) {
    printf("cuda %d\n", MPIX_Query_cuda_support());
    return MPI_Finalize();
  }
  if (strcmp(role, "all-bad-tag") == 0) MPI_Send(data, 1, MPI_INT, 0, -5, MPI_COMM_WORLD);
  if (strcmp(role, "old-style") == 0) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Type_size(MPI_DATATYPE_NULL, data) != MPI_ERR_TYPE) return 3;
  }
  consume(role, argv);
  if (rank == 1) {
    printf("last words\n");
    if (strcmp(role, "bad-dest") == 0) MPI_Send(data, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (strcmp(role, "truncate") == 0) {
      MPI_Sendrecv(data, 2, MPI_INT, 0, 0, data + 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                   MPI_STATUS_IGNORE);
    }
    if (strcmp(role, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 42);
    if (strcmp(role, "crash") == 0) raise(SIGSEGV);
    if (strcmp(role, "misstep") == 0 || strcmp(role, "own-handler") == 0) misstep(argv[2]);
    if (strcmp(role, "system") == 0) printf("child failed: %d\n", system(argv[2]) != 0);
    if (strcmp(role, "exit") == 0) exit(0);
    /* Until the file that the second argument names exists. */
    while (strcmp(role, "pause") == 0 && access(argv[2], F_OK) != 0) usleep(10000);
  }
  MPI_Allreduce(&rank, data, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0) printf("sum %d\n", data[0]);
  return rank == 1 && strcmp(role, "late") == 0 ? 7 : 0;
}
