/* How long the survivors of a death take to have a working communicator again. It builds with any
   MPI that has ULFM: mpiexec --with-ft ulfm -n 8 ./recovery */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

/* Open MPI's needs mpi.h first. */
#include <mpi-ext.h>

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm comm;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  int rank;
  int size;
  MPI_Comm_rank(comm, &rank);
  for (MPI_Comm_size(comm, &size); size > 2; --size) {
    for (int warming = 0; warming < 100; ++warming) MPI_Barrier(comm);
    const double start = MPI_Wtime();
    if (rank == size - 1) raise(SIGKILL);
    while (MPI_Barrier(comm) == MPI_SUCCESS) continue;
    MPIX_Comm_revoke(comm);
    MPIX_Comm_shrink(comm, &comm);
    MPI_Barrier(comm);
    if (rank == 0) printf("%d survivors: %.3f ms\n", size - 1, 1e3 * (MPI_Wtime() - start));
  }
  return MPI_Finalize();
}
