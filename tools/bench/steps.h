/* Times the steps of patterns.c and operations.c, which write and check whole buffers. */
#pragma once

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { KIB = 1024, MIB = 1024 * KIB, BATCHES = 7 };
#define WORLD MPI_COMM_WORLD
#define WORD MPI_INT64_T

static int rank, size;
static int64_t stamp, *out, *in;
static const char* only = "";

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

static void require(int holds) {
  if (holds) return;
  fprintf(stderr, "rank %d: a result is wrong\n", rank);
  MPI_Abort(WORLD, 1);
}

static void fill(int64_t* data, int words) {
  const int64_t value = stamp;
  for (int i = 0; i < words; i++) data[i] = value;
}

static void check(const int64_t* data, int words, int64_t value) {
  int64_t wrong = 0;
  for (int i = 0; i < words; i++) wrong |= data[i] ^ value;
  require(wrong == 0);
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

/* The first two batches warm up, and set how many steps make about 3 ms. The number is even, as
 * some steps take turns between the ranks. */
static void measure(const char* name, void (*step)(int), int bytes) {
  double batch[BATCHES + 2];
  int steps = 2;
  if (strncmp(name, only, strlen(only)) != 0) return;
  for (int b = 0; b < BATCHES + 2; b++) {
    MPI_Barrier(WORLD);
    const double start = now();
    for (int i = 0; i < steps; i++) stamp++, step(bytes / 8);
    batch[b] = (now() - start) / steps;
    if (b < 2) steps = 2 + 2 * (int)(1.5e-3 / batch[b]);
    MPI_Bcast(&steps, 1, MPI_INT, 0, WORLD);
  }
  qsort(batch + 2, BATCHES, sizeof *batch, ascending);
  if (rank == 0) printf("%s %.0f\n", name, batch[2 + BATCHES / 2] * 1e9), fflush(stdout);
}

/* The arguments are [threads] [NAME_PREFIX]. */
static void begin(int argc, char** argv, size_t arena) {
  const int threads = argc > 1 && strcmp(argv[1], "threads") == 0;
  int level;
  MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(WORLD, &rank), MPI_Comm_size(WORLD, &size);
  if (argc > 1 + threads) only = argv[1 + threads];
  out = aligned_alloc(4096, arena), in = aligned_alloc(4096, arena);
  require(out && in);
  memset(out, 0, arena), memset(in, 0, arena);
}
