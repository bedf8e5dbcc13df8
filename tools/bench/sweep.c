/* Latency and bandwidth at each power of two, in standard MPI. Prints "NAME_BYTES VALUE": the best
 * of several batches. `strided` is the latency of a vector of every other double. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST = 16 << 20, WINDOW = 16, BATCHES = 5 };

static int rank;
static char *out, *in;

static void RoundTrip(int count, MPI_Datatype type) {
  if (rank == 0) MPI_Send(out, count, type, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(in, count, type, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(out, count, type, 0, 0, MPI_COMM_WORLD);
}

static void Window(int count, MPI_Datatype type) {
  MPI_Request requests[WINDOW];
  for (int i = 0; i < WINDOW; ++i) {
    if (rank == 0) MPI_Isend(out, count, type, 1, 0, MPI_COMM_WORLD, &requests[i]);
    if (rank == 1) MPI_Irecv(in, count, type, 0, 0, MPI_COMM_WORLD, &requests[i]);
  }
  MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
}

static double Seconds(void (*step)(int, MPI_Datatype), int count, MPI_Datatype type, int steps) {
  double best = 1e9;
  for (int batch = 0; batch < BATCHES; ++batch) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int i = 0; i < steps; ++i) step(count, type);
    const double each = (MPI_Wtime() - start) / steps;
    if (each < best) best = each;
  }
  return best;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  out = aligned_alloc(4096, 4L * LARGEST);
  if (out == NULL) return 1;
  for (long i = 0; i < 4L * LARGEST; i += 4096) out[i] = 1;
  in = out + 2L * LARGEST;
  for (int bytes = 1; bytes <= LARGEST; bytes *= 2) {
    const int steps = 1 + 4000000 / (bytes + 8000);
    MPI_Datatype vector;
    MPI_Type_vector(bytes / 8, 1, 2, MPI_DOUBLE, &vector);
    MPI_Type_commit(&vector);
    const double latency = Seconds(RoundTrip, bytes, MPI_BYTE, steps) / 2;
    const double each = Seconds(Window, bytes, MPI_BYTE, 1 + steps / 4) / WINDOW;
    const double strided = Seconds(RoundTrip, 1, vector, steps) / 2;
    MPI_Type_free(&vector);
    if (rank != 0) continue;
    printf("latency_%d_us %.4g\nbandwidth_%d_GB_s %.4g\n", bytes, latency * 1e6, bytes,
           bytes / each / 1e9);
    if (bytes >= 8) printf("strided_%d_us %.4g\n", bytes, strided * 1e6);
  }
  return MPI_Finalize();
}
