/* Heat spreading along a rod, which survives being killed.
 *
 *   mpiexec -n 4 --restarts 10 solver FOLDER [STEPS [STEPS_PER_SAVE [CELLS_PER_RANK]]]
 */
#include <ingot.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* The rod's first and last cells are copies of the neighbours'. */
static void Advance(double* rod, long cells, int left, int right) {
  MPI_Sendrecv(&rod[1], 1, MPI_DOUBLE, left, 0, &rod[cells + 1], 1, MPI_DOUBLE, right, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&rod[cells], 1, MPI_DOUBLE, right, 0, &rod[0], 1, MPI_DOUBLE, left, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  double before = rod[0];
  for (long i = 1; i <= cells; ++i) {
    const double old = rod[i];
    rod[i] += 0.25 * (before - 2 * old + rod[i + 1]);
    before = old;
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 20000;
  const long steps_per_save = argc > 3 ? strtol(argv[3], NULL, 10) : 1000;
  const long cells = argc > 4 ? strtol(argv[4], NULL, 10) : 100000;
  double* rod = argc > 1 && steps_per_save > 0 && cells > 0 ? calloc(cells + 2, 8) : NULL;
  if (rod == NULL) {
    if (rank == 0)
      fputs("usage: solver FOLDER [STEPS [STEPS_PER_SAVE [CELLS_PER_RANK]]]\n", stderr);
    MPI_Finalize();
    return 2;
  }
  for (long i = 1; i <= cells; ++i) rod[i] = (double)((rank * cells + i) * 7919 % 1000);

  int64_t step = 0;
  int restored = 0;
  ingot_checkpoint checkpoint;
  ingot_checkpoint_open(MPI_COMM_WORLD, argv[1], &checkpoint);
  ingot_checkpoint_add(checkpoint, "step", &step, sizeof step);
  ingot_checkpoint_add(checkpoint, "rod", &rod[1], cells * 8);
  ingot_checkpoint_restore(checkpoint, &restored);
  if (rank == 0 && restored) printf("resuming at step %ld\n", (long)step);
  while (step < steps) {
    Advance(rod, cells, (rank + size - 1) % size, (rank + 1) % size);
    if (++step % steps_per_save == 0) ingot_checkpoint_save(checkpoint);
  }
  ingot_checkpoint_close(&checkpoint);

  uint64_t digest = rank;
  for (long i = 1; i <= cells; ++i) {
    const union {
      double value;
      uint64_t bits;
    } cell = {rod[i]};
    digest = (digest ^ cell.bits) * 0x100000001b3 + (digest >> 29);
  }
  MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("digest %016llx\n", (unsigned long long)digest);
  free(rod);
  return MPI_Finalize();
}
