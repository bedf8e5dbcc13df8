/* What applications do, as opposed to what ping-pong does: two ranks, standard MPI.
 *
 * Prints "NAME NANOSECONDS" per pattern: the median time of one step. Senders write the whole of
 * each buffer and receivers read and check the whole of it, so the bytes really change cores.
 * usage: patterns [threads] [NAME_PREFIX]     "threads" asks for MPI_THREAD_MULTIPLE. */
#include <unistd.h>

#include "steps.h"

enum { FACES = 6, EDGE = 64, ARENA = 8 * MIB };

static int peer;
static MPI_Comm ring;
static MPI_Win allocated, created, window;
static MPI_Request persistent[2 * FACES];
static MPI_Datatype rows, columns;
static MPI_File file;

/* Point to point. */

static void bounce(int words, int source,
                   int (*send)(const void*, int, MPI_Datatype, int, int, MPI_Comm)) {
  if (rank == 0) fill(out, words), send(out, words, WORD, peer, 1, WORLD);
  MPI_Recv(in, words, WORD, source, 1, WORLD, MPI_STATUS_IGNORE);
  check(in, words, stamp);
  if (rank == 1) fill(out, words), send(out, words, WORD, peer, 1, WORLD);
}

static void round_trip(int words) { bounce(words, peer, MPI_Send); }
static void any_source(int words) { bounce(words, MPI_ANY_SOURCE, MPI_Send); }
static void synchronous(int words) { bounce(words, peer, MPI_Ssend); }

static void probed(int words) {
  MPI_Message message;
  MPI_Status status;
  int count;
  if (rank == 0) fill(out, words), MPI_Send(out, words, WORD, peer, 1, WORLD);
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
  MPI_Get_count(&status, WORD, &count);
  MPI_Mrecv(in, count, WORD, &message, MPI_STATUS_IGNORE);
  check(in, words, stamp);
  if (rank == 1) fill(out, words), MPI_Send(out, words, WORD, peer, 1, WORLD);
}

static void empty_probe(int words) {
  int found;
  MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &found, MPI_STATUS_IGNORE);
  require(!found && words);
}

static void sendrecv(int words) {
  fill(out, words);
  MPI_Sendrecv(out, words, WORD, peer, 1, in, words, WORD, peer, 1, WORLD, MPI_STATUS_IGNORE);
  check(in, words, stamp);
}

static void halo(int words) {
  MPI_Request requests[2 * FACES];
  for (int f = 0; f < FACES; f++)
    MPI_Irecv(in + f * words, words, WORD, peer, f, WORLD, &requests[f]);
  for (int f = 0; f < FACES; f++) {
    fill(out + f * words, words);
    MPI_Isend(out + f * words, words, WORD, peer, f, WORLD, &requests[FACES + f]);
  }
  MPI_Waitall(2 * FACES, requests, MPI_STATUSES_IGNORE);
  check(in, FACES * words, stamp);
}

static void persistent_halo(int words) {
  fill(out, FACES * words);
  MPI_Startall(2 * FACES, persistent);
  MPI_Waitall(2 * FACES, persistent, MPI_STATUSES_IGNORE);
  check(in, FACES * words, stamp);
}

/* One face of a cube, whose elements lie `inner` apart in runs that lie `outer` apart. */
static void face(MPI_Datatype type, int inner, int outer) {
  int64_t wrong = 0;
  for (int i = 0; i < EDGE; i++)
    for (int j = 0; j < EDGE; j++) out[i * outer + j * inner] = stamp;
  MPI_Sendrecv(out, 1, type, peer, 1, in, 1, type, peer, 1, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < EDGE; i++)
    for (int j = 0; j < EDGE; j++) wrong |= in[i * outer + j * inner] ^ stamp;
  require(wrong == 0);
}

static void face_of_rows(int words) { (void)words, face(rows, 1, (EDGE + 2) * (EDGE + 2)); }
static void face_of_columns(int words) {
  (void)words, face(columns, EDGE + 2, (EDGE + 2) * (EDGE + 2));
}

/* Collectives. */

static void allreduce(int words) {
  fill(in, words);
  MPI_Allreduce(MPI_IN_PLACE, in, words, WORD, MPI_SUM, WORLD);
  check(in, words, 2 * stamp);
}

static void iallreduce(int words) {
  MPI_Request request;
  fill(out, words);
  MPI_Iallreduce(out, in, words, WORD, MPI_SUM, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  check(in, words, 2 * stamp);
}

static void minloc(int words) {
  struct {
    double value;
    int rank;
  } own = {(double)stamp - rank, rank}, least;
  MPI_Allreduce(&own, &least, words, MPI_DOUBLE_INT, MPI_MINLOC, WORLD);
  require(least.rank == 1);
}

static void reduce(int words) {
  fill(out, words);
  MPI_Reduce(out, in, words, WORD, MPI_SUM, (int)(stamp & 1), WORLD);
  if (rank == (stamp & 1)) check(in, words, 2 * stamp);
}

static void bcast(int words) {
  if (rank == (stamp & 1)) fill(in, words);
  MPI_Bcast(in, words, WORD, (int)(stamp & 1), WORLD);
  check(in, words, stamp);
}

static void gather(int words) {
  fill(out, words);
  MPI_Gather(out, words, WORD, in, words, WORD, (int)(stamp & 1), WORLD);
  if (rank == (stamp & 1)) check(in, 2 * words, stamp);
}

static void allgather(int words) {
  fill(out, words);
  MPI_Allgather(out, words, WORD, in, words, WORD, WORLD);
  check(in, 2 * words, stamp);
}

static void alltoallv(int words) {
  const int counts[2] = {words, words}, offsets[2] = {0, words};
  fill(out, 2 * words);
  MPI_Alltoallv(out, counts, offsets, WORD, in, counts, offsets, WORD, WORLD);
  check(in, 2 * words, stamp);
}

static void neighbours(int words) {
  fill(out, 2 * words);
  MPI_Neighbor_alltoall(out, words, WORD, in, words, WORD, ring);
  check(in, 2 * words, stamp);
}

/* Making objects. */

static void duplicate(int words) {
  MPI_Comm copy;
  (void)words, MPI_Comm_dup(WORLD, &copy), MPI_Comm_free(&copy);
}

static void split(int words) {
  MPI_Comm part;
  (void)words, MPI_Comm_split(WORLD, 0, peer, &part), MPI_Comm_free(&part);
}

static void new_type(int words) {
  MPI_Datatype type;
  MPI_Type_vector(words, 3, 5, WORD, &type), MPI_Type_commit(&type), MPI_Type_free(&type);
}

/* One-sided. Rank 0 is the origin; rank 1 waits in the batch's barrier. */

static void put_get(int words) {
  if (rank == 1) return;
  fill(out, words);
  MPI_Put(out, words, WORD, peer, 8, words, WORD, window), MPI_Win_flush(peer, window);
  MPI_Get(in, words, WORD, peer, 8, words, WORD, window), MPI_Win_flush(peer, window);
  check(in, words, stamp);
}

static void fetch_add(int words) {
  const int64_t one = 1;
  int64_t before, after;
  if (rank == 1) return;
  MPI_Fetch_and_op(&one, &before, WORD, peer, 0, MPI_SUM, window), MPI_Win_flush(peer, window);
  MPI_Fetch_and_op(&one, &after, WORD, peer, 0, MPI_SUM, window), MPI_Win_flush(peer, window);
  require(after == before + words);
}

static void accumulate(int words) {
  if (rank == 1) return;
  MPI_Accumulate(out, words, WORD, peer, 8, words, WORD, MPI_BXOR, window),
      MPI_Win_flush(peer, window);
}

/* Two ranks write alternate blocks of 256 bytes. */
static void write_all(int words) {
  MPI_Status status;
  int count;
  fill(out, words);
  MPI_File_write_at_all(file, 0, out, words, WORD, &status);
  MPI_Get_count(&status, WORD, &count);
  require(count == words);
}

static MPI_Datatype face_type(int thin) {
  int sizes[3] = {EDGE + 2, EDGE + 2, EDGE + 2}, parts[3] = {EDGE, EDGE, EDGE}, starts[3] = {0};
  MPI_Datatype type;
  parts[thin] = 1;
  MPI_Type_create_subarray(3, sizes, parts, starts, MPI_ORDER_C, WORD, &type);
  MPI_Type_commit(&type);
  return type;
}

static void point_to_point(void) {
  measure("round_trip_8B", round_trip, 8);
  measure("round_trip_256B", round_trip, 256);
  measure("round_trip_16KiB", round_trip, 16 * KIB);
  measure("round_trip_256KiB", round_trip, 256 * KIB);
  measure("round_trip_4MiB", round_trip, 4 * MIB);
  measure("any_source_8B", any_source, 8);
  measure("ssend_8B", synchronous, 8);
  measure("mprobe_256B", probed, 256);
  measure("empty_iprobe", empty_probe, 8);
  measure("sendrecv_8B", sendrecv, 8);
  measure("sendrecv_4KiB", sendrecv, 4 * KIB);
  measure("halo_512B", halo, 512);
  measure("halo_16KiB", halo, 16 * KIB);
  measure("halo_128KiB", halo, 128 * KIB);
  for (int f = 0; f < FACES; f++) {
    MPI_Recv_init(in + f * 64, 64, WORD, peer, f, WORLD, &persistent[f]);
    MPI_Send_init(out + f * 64, 64, WORD, peer, f, WORLD, &persistent[FACES + f]);
  }
  measure("persistent_halo_512B", persistent_halo, 512);
  for (int i = 0; i < 2 * FACES; i++) MPI_Request_free(&persistent[i]);
  rows = face_type(1), columns = face_type(2);
  measure("face_of_rows", face_of_rows, 8);
  measure("face_of_columns", face_of_columns, 8);
  MPI_Type_free(&rows), MPI_Type_free(&columns);
}

static void collectives(void) {
  MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){1}, 0, &ring);
  measure("allreduce_8B", allreduce, 8);
  measure("allreduce_2KiB", allreduce, 2 * KIB);
  measure("allreduce_64KiB", allreduce, 64 * KIB);
  measure("allreduce_4MiB", allreduce, 4 * MIB);
  measure("iallreduce_8B", iallreduce, 8);
  measure("minloc", minloc, 8);
  measure("reduce_8B", reduce, 8);
  measure("reduce_256KiB", reduce, 256 * KIB);
  measure("bcast_1KiB", bcast, KIB);
  measure("bcast_256KiB", bcast, 256 * KIB);
  measure("gather_8B", gather, 8);
  measure("allgather_8B", allgather, 8);
  measure("allgather_64KiB", allgather, 64 * KIB);
  measure("alltoallv_1KiB", alltoallv, KIB);
  measure("alltoallv_256KiB", alltoallv, 256 * KIB);
  measure("neighbor_alltoall_1KiB", neighbours, KIB);
  measure("comm_dup", duplicate, 8);
  measure("comm_split", split, 8);
  measure("type_commit", new_type, 8 * KIB);
  MPI_Comm_free(&ring);
}

static void one_sided(void) {
  int64_t* memory;
  MPI_Win_allocate(64 * KIB, 8, MPI_INFO_NULL, WORLD, &memory, &allocated);
  MPI_Win_create(calloc(64, KIB), 64 * KIB, 8, MPI_INFO_NULL, WORLD, &created);
  MPI_Win_lock_all(0, window = allocated);
  measure("allocated_put_get_8B", put_get, 8);
  measure("allocated_fetch_add", fetch_add, 8);
  measure("allocated_accumulate_4KiB", accumulate, 4 * KIB);
  MPI_Win_unlock_all(window);
  MPI_Win_lock_all(0, window = created);
  measure("created_put_get_8B", put_get, 8);
  measure("created_put_get_32KiB", put_get, 32 * KIB);
  measure("created_fetch_add", fetch_add, 8);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&created), MPI_Win_free(&allocated);
}

static void files(void) {
  char path[64];
  MPI_Datatype alternate;
  snprintf(path, sizeof path, "/tmp/patterns-%d", (int)getpid());
  MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
  require(MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                        MPI_INFO_NULL, &file) == MPI_SUCCESS);
  MPI_Type_vector(MIB / 256, 32, 64, WORD, &alternate), MPI_Type_commit(&alternate);
  MPI_File_set_view(file, 256 * rank, WORD, alternate, "native", MPI_INFO_NULL);
  measure("file_write_all_1MiB", write_all, MIB);
  MPI_File_close(&file), MPI_Type_free(&alternate);
}

int main(int argc, char** argv) {
  begin(argc, argv, ARENA);
  require(size == 2);
  peer = 1 - rank;
  point_to_point(), collectives(), one_sided(), files();
  return MPI_Finalize();
}
