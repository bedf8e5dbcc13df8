/* Every collective and every way of synchronising, from 8 B to 16 MiB: standard MPI, on any number
 * of ranks. A size is that of the largest buffer, in whole words for each rank.
 *
 * Prints "NAME_SIZE NANOSECONDS", as patterns.c does.
 * usage: operations [threads] [NAME_PREFIX] */
#include "steps.h"

enum { LARGEST = 16 * MIB, MOST_RANKS = 1024 };

static int counts[MOST_RANKS], offsets[MOST_RANKS], byte_offsets[MOST_RANKS];
static MPI_Datatype types[MOST_RANKS];
static MPI_Comm ring;
static MPI_Win window;
static int64_t* exposed;
static MPI_Group before, after;

static int root(void) { return (int)(stamp % size); }
static int next(void) { return (rank + 1) % size; }
static int previous(void) { return (rank + size - 1) % size; }

/* Cuts a buffer into a block for each rank, and returns a block's words. */
static int cut(int words) {
  const int each = words > size ? words / size : 1;
  for (int i = 0; counts[size - 1] != each && i < size; i++)
    counts[i] = each, offsets[i] = i * each, byte_offsets[i] = 8 * i * each, types[i] = WORD;
  return each;
}

/* Collectives. */

static void barrier(int words) { (void)words, MPI_Barrier(WORLD); }

static void ibarrier(int words) {
  MPI_Request request;
  (void)words, MPI_Ibarrier(WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void bcast(int words) {
  if (rank == root()) fill(in, words);
  MPI_Bcast(in, words, WORD, root(), WORLD);
  check(in, words, stamp);
}

static void ibcast(int words) {
  MPI_Request request;
  if (rank == root()) fill(in, words);
  MPI_Ibcast(in, words, WORD, root(), WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
  check(in, words, stamp);
}

static void gather_by(int words, int varied) {
  const int each = cut(words);
  fill(out, each);
  varied ? MPI_Gatherv(out, each, WORD, in, counts, offsets, WORD, root(), WORLD)
         : MPI_Gather(out, each, WORD, in, each, WORD, root(), WORLD);
  if (rank == root()) check(in, each * size, stamp);
}

static void scatter_by(int words, int varied) {
  const int each = cut(words);
  if (rank == root()) fill(out, each * size);
  varied ? MPI_Scatterv(out, counts, offsets, WORD, in, each, WORD, root(), WORLD)
         : MPI_Scatter(out, each, WORD, in, each, WORD, root(), WORLD);
  check(in, each, stamp);
}

static void allgather_by(int words, int varied) {
  const int each = cut(words);
  fill(out, each);
  varied ? MPI_Allgatherv(out, each, WORD, in, counts, offsets, WORD, WORLD)
         : MPI_Allgather(out, each, WORD, in, each, WORD, WORLD);
  check(in, each * size, stamp);
}

static void alltoall_by(int words, char form) {
  const int each = cut(words);
  MPI_Request request = MPI_REQUEST_NULL;
  fill(out, each * size);
  if (form == ' ') MPI_Alltoall(out, each, WORD, in, each, WORD, WORLD);
  if (form == 'v') MPI_Alltoallv(out, counts, offsets, WORD, in, counts, offsets, WORD, WORLD);
  if (form == 'w')
    MPI_Alltoallw(out, counts, byte_offsets, types, in, counts, byte_offsets, types, WORLD);
  if (form == 'i')
    MPI_Ialltoall(out, each, WORD, in, each, WORD, WORLD, &request),
        MPI_Wait(&request, MPI_STATUS_IGNORE);
  check(in, each * size, stamp);
}

static void reduce_scatter_by(int words, int varied) {
  const int each = cut(words);
  fill(out, each * size);
  varied ? MPI_Reduce_scatter(out, in, counts, WORD, MPI_SUM, WORLD)
         : MPI_Reduce_scatter_block(out, in, each, WORD, MPI_SUM, WORLD);
  check(in, each, size * stamp);
}

static void gather(int words) { gather_by(words, 0); }
static void gatherv(int words) { gather_by(words, 1); }
static void scatter(int words) { scatter_by(words, 0); }
static void scatterv(int words) { scatter_by(words, 1); }
static void allgather(int words) { allgather_by(words, 0); }
static void allgatherv(int words) { allgather_by(words, 1); }
static void alltoall(int words) { alltoall_by(words, ' '); }
static void alltoallv(int words) { alltoall_by(words, 'v'); }
static void alltoallw(int words) { alltoall_by(words, 'w'); }
static void ialltoall(int words) { alltoall_by(words, 'i'); }
static void reduce_scatter(int words) { reduce_scatter_by(words, 1); }
static void reduce_scatter_block(int words) { reduce_scatter_by(words, 0); }

static void reduce(int words) {
  fill(out, words);
  MPI_Reduce(out, in, words, WORD, MPI_SUM, root(), WORLD);
  if (rank == root()) check(in, words, size * stamp);
}

static void allreduce(int words) {
  fill(out, words);
  MPI_Allreduce(out, in, words, WORD, MPI_SUM, WORLD);
  check(in, words, size * stamp);
}

/* A barrier follows each scan, or rank 0 would run ahead and time nothing but its own sends. */
static void scan(int words) {
  fill(out, words);
  MPI_Scan(out, in, words, WORD, MPI_SUM, WORLD), MPI_Barrier(WORLD);
  check(in, words, (rank + 1) * stamp);
}

static void exscan(int words) {
  fill(out, words);
  MPI_Exscan(out, in, words, WORD, MPI_SUM, WORLD), MPI_Barrier(WORLD);
  if (rank > 0) check(in, words, rank * stamp);
}

static void neighbor_allgather(int words) {
  const int each = (words + 1) / 2;
  fill(out, each);
  MPI_Neighbor_allgather(out, each, WORD, in, each, WORD, ring);
  check(in, 2 * each, stamp);
}

/* Point to point, round the ring. */

static void shift(int words,
                  int (*send)(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*)) {
  MPI_Request requests[2];
  fill(out, words);
  MPI_Irecv(in, words, WORD, previous(), 1, WORLD, &requests[0]);
  send(out, words, WORD, next(), 1, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  check(in, words, stamp);
}

static void isend(int words) { shift(words, MPI_Isend); }
static void issend(int words) { shift(words, MPI_Issend); }

static void sendrecv_replace(int words) {
  fill(in, words);
  MPI_Sendrecv_replace(in, words, WORD, next(), 1, previous(), 1, WORLD, MPI_STATUS_IGNORE);
  check(in, words, stamp);
}

/* One-sided, to the next rank. */

static void fence(int words) {
  fill(out, words);
  MPI_Win_fence(0, window);
  MPI_Put(out, words, WORD, next(), 0, words, WORD, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  check(exposed, words, stamp);
}

static void post_start(int words) {
  fill(out, words);
  MPI_Win_post(before, 0, window), MPI_Win_start(after, 0, window);
  MPI_Put(out, words, WORD, next(), 0, words, WORD, window);
  MPI_Win_complete(window), MPI_Win_wait(window);
  check(exposed, words, stamp);
}

static void lock(int words) {
  fill(out, words);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next(), 0, window);
  MPI_Put(out, words, WORD, next(), 0, words, WORD, window);
  MPI_Win_unlock(next(), window);
  MPI_Win_lock(MPI_LOCK_SHARED, next(), 0, window);
  MPI_Get(in, words, WORD, next(), 0, words, WORD, window);
  MPI_Win_unlock(next(), window);
  check(in, words, stamp);
}

static void lock_all(int words) {
  fill(out, words);
  MPI_Win_lock_all(0, window);
  MPI_Accumulate(out, words, WORD, next(), 0, words, WORD, MPI_MAX, window);
  MPI_Get_accumulate(NULL, 0, WORD, in, words, WORD, next(), 0, words, WORD, MPI_NO_OP, window);
  MPI_Win_unlock_all(window);
  check(in, words, stamp);
}

static void every_size(const char* kind, const char* name, void (*step)(int)) {
  static const char* const labels[] = {"8B", "1KiB", "16KiB", "256KiB", "16MiB"};
  static const int sizes[] = {8, KIB, 16 * KIB, 256 * KIB, LARGEST};
  char full[64];
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    snprintf(full, sizeof full, "%s%s_%s", kind, name, labels[i]);
    measure(full, step, sizes[i]);
  }
}

#define EVERY_SIZE(kind, step) every_size(kind, #step, step)

static void epochs(const char* kind) {
  EVERY_SIZE(kind, fence), EVERY_SIZE(kind, post_start);
  EVERY_SIZE(kind, lock), EVERY_SIZE(kind, lock_all);
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  MPI_Group all;
  begin(argc, argv, LARGEST);
  require(size <= MOST_RANKS);
  MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 1, (int[]){previous()}, &before);
  MPI_Group_incl(all, 1, (int[]){next()}, &after);

  measure("barrier", barrier, 8), measure("ibarrier", ibarrier, 8);
  EVERY_SIZE("", bcast), EVERY_SIZE("", ibcast), EVERY_SIZE("", gather), EVERY_SIZE("", gatherv);
  EVERY_SIZE("", scatter), EVERY_SIZE("", scatterv), EVERY_SIZE("", allgather);
  EVERY_SIZE("", allgatherv), EVERY_SIZE("", alltoall), EVERY_SIZE("", alltoallv);
  EVERY_SIZE("", alltoallw), EVERY_SIZE("", ialltoall), EVERY_SIZE("", reduce);
  EVERY_SIZE("", allreduce), EVERY_SIZE("", reduce_scatter), EVERY_SIZE("", reduce_scatter_block);
  EVERY_SIZE("", scan), EVERY_SIZE("", exscan), EVERY_SIZE("", neighbor_allgather);
  EVERY_SIZE("", isend), EVERY_SIZE("", issend), EVERY_SIZE("", sendrecv_replace);

  MPI_Win_allocate(LARGEST, 8, MPI_INFO_NULL, WORLD, &exposed, &window);
  epochs("allocated_");
  exposed = calloc(1, LARGEST);
  MPI_Win_create(exposed, LARGEST, 8, MPI_INFO_NULL, WORLD, &window);
  epochs("created_");
  return MPI_Finalize();
}
