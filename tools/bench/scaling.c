/* How costs grow, in standard MPI, so that it measures any library.
 *
 *   mpiexec -n 2 scaling matching   time to match 30,000 tags in reverse, over that for 3,000
 *   mpiexec -n 4 scaling flood      peak memory of a rank that the others flood
 *   mpiexec -n 64 scaling memory    proportional set size per rank, idle and after an all-to-all
 *   mpiexec -n 32 scaling peer      rank 0's memory for a quiet connected peer
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static int size;

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "scaling: rank %d: %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static long kibibytes(const char* path, const char* key) {
  FILE* file = fopen(path, "r");
  char line[256];
  long value = -1;
  while (file && value < 0 && fgets(line, sizeof line, file)) {
    if (strncmp(line, key, strlen(key)) == 0) value = strtol(line + strlen(key), NULL, 10);
  }
  if (file) fclose(file);
  require(value >= 0, "cannot read /proc");
  return value;
}

/* The best of five. Either the messages or the receives are all there first. */
static double seconds_to_match(int tags, int posted) {
  int* values = malloc(tags * sizeof(int));
  MPI_Request* requests = malloc(tags * sizeof(MPI_Request));
  double best = 1e9;
  for (int round = 0; round < 5; round++) {
    const int first = rank == (posted ? 1 : 0);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (!first) MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < tags; i++) {
      const int tag = rank == 0 ? i : tags - 1 - i;
      values[tag] = rank == 0 ? tag : -1;
      if (rank == 0) MPI_Isend(&values[tag], 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[i]);
      if (rank == 1) MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[i]);
    }
    if (first) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Waitall(tags, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    const double took = MPI_Wtime() - start;
    if (took < best) best = took;
    for (int tag = 0; tag < tags; tag++) require(values[tag] == tag, "a message went astray");
  }
  free(values);
  free(requests);
  return best;
}

static void matching(void) {
  require(size == 2, "run with two ranks");
  for (int posted = 0; posted < 2; posted++) {
    const double few = seconds_to_match(3000, posted);
    const double many = seconds_to_match(30000, posted);
    if (rank == 0)
      printf("%s_ratio %.1f (%.0f us against %.0f)\n", posted ? "posted" : "unexpected", many / few,
             many * 1e6, few * 1e6);
  }
}

static void flood(void) {
  enum { MESSAGES = 1000000 };
  for (long i = 0; rank != 0 && i < MESSAGES; i++) MPI_Send(&i, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
  if (rank != 0) return;
  /* Inside MPI, but receiving none of it; and then one sender at a time. */
  int found = 0;
  for (const double start = MPI_Wtime(); MPI_Wtime() - start < 1;) {
    MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
  for (int sender = 1; sender < size; sender++) {
    for (long i = 0, got = -1; i < MESSAGES; i++) {
      MPI_Recv(&got, 1, MPI_LONG, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      require(got == i, "a message came out of order");
    }
  }
  printf("peak_MiB %.1f\n", (double)kibibytes("/proc/self/status", "VmHWM:") / 1024);
}

static void report_mean_pss(const char* name) {
  MPI_Barrier(MPI_COMM_WORLD);
  const long own = kibibytes("/proc/self/smaps_rollup", "Pss:");
  long sum = 0;
  MPI_Allreduce(&own, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%s %.2f\n", name, (double)sum / size / 1024);
}

static void memory(void) {
  enum { BLOCK = 1024, ROUNDS = 40 }; /* Enough to go round every ring. */
  report_mean_pss("idle_pss_MiB");
  char* out = calloc(size, BLOCK);
  char* in = calloc(size, BLOCK);
  for (int i = 0; i < ROUNDS; i++)
    MPI_Alltoall(out, BLOCK, MPI_CHAR, in, BLOCK, MPI_CHAR, MPI_COMM_WORLD);
  report_mean_pss("alltoall_pss_MiB");
  free(out);
  free(in);
}

/* A library's own thread may first run during this pause. If it maps memory while Linux is summing,
 * some is counted twice, so two readings must agree. */
static long settled_kibibytes(void) {
  long last = -1;
  while (rank == 0) {
    usleep(50000);
    const long now = kibibytes("/proc/self/smaps_rollup", "Rss:");
    if (now == last) break;
    last = now;
  }
  return last;
}

/* The first peers also pay for what all share, so only the second half counts. */
static void peer(void) {
  require(size >= 3, "run with three ranks or more");
  const int first = size / 2 + 1;
  long before = 0;
  for (int other = 1; other < size; other++) {
    if (other == first) before = settled_kibibytes();
    if (rank == 0) MPI_Send(NULL, 0, MPI_BYTE, other, 0, MPI_COMM_WORLD);
    if (rank != 0 && rank != other) continue;
    MPI_Recv(NULL, 0, MPI_BYTE, other - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank != 0) MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  }
  const long grown = settled_kibibytes() - before;
  if (rank == 0) printf("quiet_peer_KiB %.1f\n", (double)grown / (size - first));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char* names[] = {"matching", "flood", "memory", "peer"};
  void (*const measures[])(void) = {matching, flood, memory, peer};
  int chosen = 0;
  while (chosen < 4 && (argc < 2 || strcmp(argv[1], names[chosen]) != 0)) chosen++;
  require(chosen < 4, "usage: scaling matching | flood | memory | peer");
  measures[chosen]();
  return MPI_Finalize();
}
