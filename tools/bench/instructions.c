/* For callgrind, which counts what happens inside the two Counted functions:
 *
 *   mpiexec -n 2 valgrind --tool=callgrind --toggle-collect='Counted*' instructions FILE [busy]
 *
 * Rank 0 sends 8-byte messages, and rank 1 receives them once they have arrived. They take turns by
 * way of FILE, as a wait in MPI would handle the messages outside the count. With "busy", a file
 * and a window are open, and the receive asks for a status. */
#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BATCH = 10, WARM_ROUNDS = 1000, COUNTED_ROUNDS = 200 };

static double value;
static MPI_Status* status = MPI_STATUS_IGNORE;

static void Send(void) { MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD); }
static void Receive(void) { MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, status); }

/* Weak, so that one in Fortran can take its place. */
__attribute__((noinline, weak)) void CountedSends(void) {
  for (int i = 0; i < BATCH; ++i) Send();
}
__attribute__((noinline)) void CountedReceives(void) {
  for (int i = 0; i < BATCH; ++i) Receive();
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int file = argc >= 2 ? open(argv[1], O_RDWR | O_CREAT, 0600) : -1;
  if (ftruncate(file, sizeof(int)) != 0) MPI_Abort(MPI_COMM_WORLD, 2);
  atomic_int* turn = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  MPI_File opened = MPI_FILE_NULL;
  MPI_Win window = MPI_WIN_NULL;
  static MPI_Status asked;
  if (argc > 2) {
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_RDONLY, MPI_INFO_NULL, &opened);
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    status = &asked;
  }
  for (int i = 0; i < WARM_ROUNDS * BATCH; ++i) rank == 0 ? Send() : Receive();
  for (int round = 0; round < COUNTED_ROUNDS; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) ++*turn;
    while (*turn != 2 * round + 1 + rank) sched_yield();
    rank == 0 ? CountedSends() : CountedReceives();
    if (rank == 0) ++*turn;
  }
  if (argc > 2) MPI_File_close(&opened), MPI_Win_free(&window);
  return MPI_Finalize();
}
