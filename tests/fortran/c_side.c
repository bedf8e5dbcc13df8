/* The C half of special_cases.F90. */
#include <mpi.h>

/* Returns the attribute plus this rank, and puts a pointer in the attribute's place. */
int ReadFromC(MPI_Fint number, int key) {
  MPI_Comm comm = MPI_Comm_f2c(number);
  MPI_Aint* value = 0;
  int found = 0;
  int rank = 0;
  MPI_Comm_get_attr(comm, key, &value, &found);
  MPI_Comm_rank(comm, &rank);
  const int result = found && MPI_Comm_c2f(comm) == number ? (int)*value + rank : -1;
  MPI_Comm_set_attr(comm, key, (void*)4096);
  return result;
}
