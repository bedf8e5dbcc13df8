/* Misbehaves in the way that its first argument names. Rank 1 does it; the others wait in MPI. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const char* role = argc > 1 ? argv[1] : "";
  int rank = 0;
  int data[2] = {0, 0};
  if (strcmp(role, "early") == 0) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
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
  if (rank == 1) {
    printf("last words\n");
    if (strcmp(role, "bad-dest") == 0) MPI_Send(data, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (strcmp(role, "truncate") == 0) {
      MPI_Sendrecv(data, 2, MPI_INT, 0, 0, data + 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                   MPI_STATUS_IGNORE);
    }
    if (strcmp(role, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 42);
    if (strcmp(role, "crash") == 0) raise(SIGSEGV);
    if (strcmp(role, "exit") == 0) exit(0);
    /* Until the file that the second argument names exists. */
    while (strcmp(role, "pause") == 0 && access(argv[2], F_OK) != 0) usleep(10000);
  }
  MPI_Allreduce(&rank, data, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0) printf("sum %d\n", data[0]);
  return rank == 1 && strcmp(role, "late") == 0 ? 7 : 0;
}
