/* Small questions, and erroneous calls that must return an error. */
#include <limits.h>
#include <pthread.h>

#include "role.h"

ROLE(OnlySupportedKindsAreReported) {
  static const char kKey[] = "mpi_assert_memory_alloc_kinds";
  const char* const lists[] = {"system,mpi:alloc_mem", "no_such_kind", "system,no_such_kind"};
  for (int i = 0; i < 3; ++i) {
    MPI_Info asked;
    MPI_Info used[4];
    MPI_Comm comms[3];
    MPI_Win win;
    MPI_Info_create(&asked);
    MPI_Info_set(asked, kKey, lists[i]);
    MPI_Comm_dup_with_info(WORLD, asked, &comms[0]);
    MPI_Comm_dup(WORLD, &comms[1]);
    MPI_Comm_set_info(comms[1], asked);
    MPI_Comm_create_from_group(Ranks(0, size - 1), "", asked, MPI_ERRORS_ARE_FATAL, &comms[2]);
    MPI_Win_create_dynamic(asked, WORLD, &win);
    for (int j = 0; j < 3; ++j) MPI_Comm_get_info(comms[j], &used[j]);
    MPI_Win_get_info(win, &used[3]);
    for (int j = 0; j < 4; ++j) CHECK(strcmp(TakeHint(used[j], kKey), i == 0 ? lists[0] : "") == 0);
    MPI_Win_free(&win);
  }
}

/* Each rank has a unit of its own, which tells whose segment the answer is about. */
ROLE(SharedQueryFindsLowestSegment) {
  static char memory[64];
  for (int empty = 0; empty <= size; ++empty) {
    MPI_Win win;
    MPI_Aint bytes;
    int unit;
    void* base;
    MPI_Win_create(memory, rank < empty ? 0 : sizeof memory, rank + 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &base);
    CHECK(unit == empty % size + 1);
    CHECK(rank == empty ? bytes == sizeof memory && base == memory : bytes == 0);
    MPI_Win_free(&win);
  }
}

ROLE(ErrorCodesGoInOrder) {
  int class;
  int code;
  ReturnErrors();
  MPI_Add_error_class(&class);
  MPI_Add_error_code(class, &code);
  MPI_Add_error_string(class, "a class");
  MPI_Add_error_string(code, "");
  CHECK(MPI_Remove_error_code(code) == MPI_ERR_ARG);
  CHECK(MPI_Remove_error_string(code) == MPI_SUCCESS);
  CHECK(MPI_Remove_error_class(class) == MPI_ERR_ARG);
  CHECK(MPI_Remove_error_code(code) == MPI_SUCCESS);
  CHECK(MPI_Remove_error_class(class) == MPI_ERR_ARG);
  CHECK(MPI_Remove_error_string(class) == MPI_SUCCESS);
  CHECK(MPI_Remove_error_class(class) == MPI_SUCCESS);
}

ROLE(HalfPrecisionMatchesItsSize) {
  MPI_Datatype real;
  MPI_Datatype complex;
  MPI_Type_match_size(MPI_TYPECLASS_REAL, 2, &real);
  MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 4, &complex);
  CHECK(real == MPI_REAL2 && complex == MPI_COMPLEX4);
}

ROLE(ShiftByLeastInt) {
  MPI_Comm ring;
  int source;
  int destination;
  MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
  MPI_Cart_shift(ring, 0, INT_MIN, &source, &destination);
  CHECK(source == (rank - (long long)INT_MIN) % size &&
        (source + destination) % size == 2 * rank % size);
}

static void Forgive(MPI_Comm* comm, int* code, ...) {
  (void)comm;
  *code = *code == MPI_ERR_RANK ? MPI_SUCCESS : MPI_ERR_OTHER;
}

ROLE(HandlerChoosesTheCode) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(Forgive, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  CHECK(MPI_Send(NULL, 0, MPI_INT, size, 0, WORLD) == MPI_SUCCESS);
  CHECK(MPI_Send(NULL, -1, MPI_INT, 0, 0, WORLD) == MPI_ERR_OTHER);
  CHECK(MPI_Comm_call_errhandler(WORLD, MPI_ERR_TAG) == MPI_SUCCESS);
}

ROLE(EveryErrorKeepsItsCause) {
  for (int i = 0; i < 5000; ++i) {
    char name[32];
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_File file;
    snprintf(name, sizeof name, "missing-%d", i);
    MPI_Error_string(MPI_File_open(WORLD, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file), text,
                     &length);
    CHECK(strstr(text, name) != NULL);
  }
}

/* On 4 ranks. Only the leaders see what is wrong, but every rank must hear of it. */
ROLE(LeaderFailsItsGroup) {
  const int first = rank / 2 * 2;
  MPI_Comm half;
  MPI_Comm made;
  ReturnErrors();
  MPI_Comm_split(WORLD, first, 0, &half);
  if (Given("bridge"))
    CHECK(MPI_Intercomm_create(half, 0, MPI_COMM_NULL, 0, 0, &made) == MPI_ERR_COMM);
  if (Given("range")) CHECK(MPI_Intercomm_create(half, 0, WORLD, size, 0, &made) == MPI_ERR_RANK);
  if (Given("member"))
    CHECK(MPI_Intercomm_create(half, 0, WORLD, first + 1, 0, &made) == MPI_ERR_COMM);
  for (int leader = 0; Given("groups") && leader <= size; ++leader) {
    CHECK(MPI_Intercomm_create_from_groups(Ranks(first, first + 1), 0, Ranks(0, size - 1), leader,
                                           "", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                           &made) == (leader < size ? MPI_ERR_COMM : MPI_ERR_RANK));
  }
  CHECK(MPI_Comm_create(half, Ranks(0, size - 1), &made) == MPI_ERR_GROUP);
  CHECK(MPI_Comm_create_group(half, Ranks(0, size - 1), 0, &made) == MPI_ERR_GROUP);
  CHECK(MPI_Intercomm_create(half, 0, WORLD, 2 - first, 0, &made) == MPI_SUCCESS);
  CHECK(MPI_Barrier(made) == MPI_SUCCESS);
}

/* Wraps the type in another. A struct adds an int after a gap, so its layout nests too. */
static int Wrap(MPI_Datatype inner, MPI_Datatype* outer) {
  MPI_Aint bound;
  MPI_Aint extent;
  MPI_Type_get_extent(inner, &bound, &extent);
  if (Given("dup")) return MPI_Type_dup(inner, outer);
  if (Given("resized")) return MPI_Type_create_resized(inner, bound, extent, outer);
  return MPI_Type_create_struct(Given("unused") ? 3 : 2, (int[]){!Given("unused"), 1, 0},
                                (MPI_Aint[]){0, Given("unused") ? 0 : extent + 4, 0},
                                (MPI_Datatype[]){inner, MPI_INT, MPI_INT}, outer);
}

static void* NestAndUse(void* unused) {
  enum { kDeepest = 10000 };
  static int exposed[2 * kDeepest + 1];
  static int packed[kDeepest + 1];
  MPI_Datatype type;
  MPI_Datatype outer;
  MPI_Type_dup(MPI_INT, &type);
  for (int depth = 1; depth < kDeepest; ++depth, type = outer) {
    CHECK(Wrap(type, &outer) == MPI_SUCCESS);
    MPI_Type_free(&type);
  }
  CHECK(Wrap(type, &outer) == MPI_ERR_TYPE);

  int bytes;
  MPI_Win win;
  MPI_Type_commit(&type);
  MPI_Type_size(type, &bytes);
  const int count = bytes / (int)sizeof(int);
  for (int i = 0; i <= 2 * kDeepest; ++i) exposed[i] = i + 1;
  MPI_Win_create(exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_fence(0, win);
  MPI_Get(packed, count, MPI_INT, 1 - rank, 0, 1, type, win);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  for (int i = 0; i < count; ++i) CHECK(packed[i] == 2 * i + 1);
  MPI_Type_free(&type);
  return unused;
}

/* The deepest type that can be made can also be sent, walked and freed, on a thread's stack. */
THREADED_ROLE(NestingHasALimit) {
  pthread_t thread;
  ReturnErrors();
  CHECK(pthread_create(&thread, NULL, NestAndUse, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* On 2 ranks. */
ROLE(AliasedBuffers) {
  const int ones[] = {1, 1};
  const int front[] = {0, 1};
  const int bytes[] = {0, sizeof(int)};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  int items[4] = {rank, rank};
  ReturnErrors();
  CHECK(MPI_Alltoallv(items, ones, front, MPI_INT, items, ones, front, MPI_INT, WORLD) ==
        MPI_ERR_BUFFER);
  CHECK(MPI_Alltoallw(items, ones, bytes, types, items, ones, bytes, types, WORLD) ==
        MPI_ERR_BUFFER);
  CHECK(MPI_Exscan(items, items, 1, MPI_INT, MPI_SUM, WORLD) == MPI_ERR_BUFFER);

  CHECK(MPI_Exscan(items, rank == 0 ? NULL : &items[2], 1, MPI_INT, MPI_SUM, WORLD) == MPI_SUCCESS);
  CHECK(MPI_Alltoallv(items, ones, front, MPI_INT, items, ones, (int[]){2, 3}, MPI_INT, WORLD) ==
        MPI_SUCCESS);
  CHECK(items[2] == 0 && items[3] == 1);
  /* These are erroneous too, but harmless, and old programs do them. */
  CHECK(MPI_Gather(&items[rank], 1, MPI_INT, items, 1, MPI_INT, 0, WORLD) == MPI_SUCCESS);
  CHECK(MPI_Allgather(&items[rank], 1, MPI_INT, items, 1, MPI_INT, WORLD) == MPI_SUCCESS);
  CHECK(items[0] == 0 && items[1] == 1);
  CHECK(MPI_Allgather(&rank, 1, MPI_INT, items, 2, MPI_INT, WORLD) == MPI_SUCCESS);
  CHECK(items[0] == 0 && items[2] == 1);
}

enum { kMostItems = 1 << 20 };
static int in[kMostItems];
static int out[kMostItems];

/* With a root, it is rank 0, and `all` is its count for each rank. */
#define COLLECTIVE(blocking, immediate, ...)                \
  (!Given("immediate") ? blocking(__VA_ARGS__, WORLD)       \
   : immediate(__VA_ARGS__, WORLD, &request) == MPI_SUCCESS \
       ? MPI_Wait(&request, MPI_STATUS_IGNORE)              \
       : -1)

static int Collect(int count, int all) {
  MPI_Request request;
  if (Given("bcast")) return COLLECTIVE(MPI_Bcast, MPI_Ibcast, rank ? out : in, count, MPI_INT, 0);
  if (Given("scatter"))
    return COLLECTIVE(MPI_Scatter, MPI_Iscatter, in, all, MPI_INT, out, count, MPI_INT, 0);
  if (Given("gather"))
    return COLLECTIVE(MPI_Gather, MPI_Igather, in, count, MPI_INT, out, all, MPI_INT, 0);
  if (Given("alltoall"))
    return COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, in, count, MPI_INT, out, count, MPI_INT);
  if (Given("reduce"))
    return COLLECTIVE(MPI_Reduce, MPI_Ireduce, in, out, count, MPI_INT, MPI_SUM, 0);
  if (Given("scan")) return COLLECTIVE(MPI_Scan, MPI_Iscan, in, out, count, MPI_INT, MPI_SUM);
  CHECK(Given("allreduce"));
  return COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, in, out, count, MPI_INT, MPI_SUM);
}

/* Whether `out` is as if every rank had given the usual count. Each one's item i is i + 1. */
static bool AsIfAgreed(int usual) {
  if (rank == 0 ? Given("bcast") : Given("gather") || Given("reduce")) return true;
  const int blocks = Given("gather") || Given("alltoall") ? size : 1;
  const int first = Given("scatter") || Given("alltoall") ? rank * usual : 0;
  const int terms = Given("scan") ? rank + 1 : Given("reduce") || Given("allreduce") ? size : 1;
  for (int i = 0; i < blocks * usual; ++i) {
    if (out[i] != terms * (first + i % usual + 1)) return false;
  }
  return true;
}

/* Each rank but the root in turn gives too small a count, or for some calls too large a one. */
ROLE(CountsDisagree) {
  const bool blocks = Given("scatter") || Given("gather") || Given("alltoall");
  const int usuals[] = {4, blocks ? 8 : 3000, blocks ? 12 : 100000};
  ReturnErrors();
  for (int round = 0; round < 6 * (size - 1); ++round) {
    const int usual = usuals[round % 3];
    const int odd = 1 + round / 6;
    const int count = rank != odd ? usual : round / 3 % 2 == 0 ? usual - 1 : usual + 1;
    for (int i = 0; i < (blocks ? size : 1) * (usual + 1); ++i) {
      in[i] = i < (Given("scatter") || Given("alltoall") ? size : 1) * count ? i + 1 : -1;
      out[i] = -1;
    }
    int code = Collect(count, usual);
    CHECK(code == MPI_SUCCESS || code == MPI_ERR_TRUNCATE);
    CHECK(code != MPI_SUCCESS ||
          (rank == odd ? Given("gather") || Given("reduce") : AsIfAgreed(usual)));
    CHECK(MPI_Allreduce(MPI_IN_PLACE, &code, 1, MPI_INT, MPI_MAX, WORLD) == MPI_SUCCESS);
    CHECK(code == MPI_ERR_TRUNCATE);
  }
}
