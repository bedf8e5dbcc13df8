/* Jobs that spawn others, or connect to them. */
#include <dirent.h>
#include <malloc.h>

#include "role.h"

static MPI_Comm Parent(void) {
  MPI_Comm parent;
  MPI_Comm_get_parent(&parent);
  return parent;
}

/* Small and large messages, collectives and a window, among the processes of both groups. */
static void WorkTogether(MPI_Comm inter, int high) {
  enum { kInts = 100000 };
  static int out[kInts];
  static int in[kInts];
  MPI_Comm all;
  MPI_Intercomm_merge(inter, high, &all);
  int me;
  int count;
  MPI_Comm_rank(all, &me);
  MPI_Comm_size(all, &count);
  for (int i = 0; i < kInts; ++i) out[i] = i + me;
  const int before = (me + count - 1) % count;
  MPI_Sendrecv(out, kInts, MPI_INT, (me + 1) % count, 0, in, kInts, MPI_INT, before, 0, all,
               MPI_STATUS_IGNORE);
  for (int i = 0; i < kInts; ++i) CHECK(in[i] == i + before);
  /* Rank 0 of each job sends here, and they must not be taken for each other. */
  MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, all);
  for (int i = 0; i < count; ++i) CHECK(in[i] == me + i);
  MPI_Win window;
  MPI_Win_create(out, sizeof out, sizeof(int), MPI_INFO_NULL, all, &window);
  MPI_Win_fence(0, window);
  MPI_Get(in, 1, MPI_INT, before, 5, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  CHECK(in[0] == 5 + before);
  MPI_Win_free(&window);
  MPI_Comm_free(&all);
}

/* The children spawn too, and then the first job meets its grandchildren through them. */
ROLE(SpawnTwoGenerations) {
  MPI_Comm family = WORLD;
  int generation = 0;
  if (Parent() != MPI_COMM_NULL) {
    MPI_Bcast(&generation, 1, MPI_INT, 0, Parent());
    WorkTogether(Parent(), 1);
    MPI_Intercomm_merge(Parent(), 1, &family);
  }
  for (int me; generation++ < 2;) {
    MPI_Comm children;
    SpawnSelf(2, MPI_INFO_NULL, family, &children);
    MPI_Comm_rank(family, &me);
    MPI_Bcast(&generation, 1, MPI_INT, me == 0 ? MPI_ROOT : MPI_PROC_NULL, children);
    WorkTogether(children, 0);
    MPI_Intercomm_merge(children, 0, &family);
  }
  int me;
  int count;
  MPI_Comm_rank(family, &me);
  MPI_Comm_size(family, &count);
  MPI_Comm half;
  MPI_Comm inter;
  MPI_Comm_split(family, me % 2, me, &half);
  MPI_Intercomm_create(half, 0, family, 1 - me % 2, 3, &inter);
  WorkTogether(inter, me % 2);
  if (me == 0) printf("%d\n", count);
}

static int CountEntries(const char* folder) {
  DIR* listing = opendir(folder);
  int count = 0;
  while (listing != NULL && readdir(listing) != NULL) ++count;
  CHECK(listing != NULL && closedir(listing) == 0);
  return count;
}

/* It prints how much the heap, the mappings and the descriptors have grown since the tenth round.
 */
ROLE(SpawnAgainAndAgain) {
  MPI_Comm other = Parent();
  if (other != MPI_COMM_NULL) {
    MPI_Comm_disconnect(&other);
    return;
  }
  long before[3];
  const int rounds = NumberIn("ROUNDS");
  for (int round = 0; round <= rounds; ++round) {
    SpawnSelf(1, MPI_INFO_NULL, WORLD, &other);
    MPI_Comm_disconnect(&other);
    if (rank > 0 || (round != 10 && round != rounds)) continue;
    const long now[3] = {(long)mallinfo2().uordblks, CountEntries("/proc/self/map_files"),
                         CountEntries("/proc/self/fd")};
    if (round == 10) memcpy(before, now, sizeof now);
    if (round == rounds)
      printf("%ld %ld %ld\n", now[0] - before[0], now[1] - before[1], now[2] - before[2]);
  }
}

static void PrintError(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(code, text, &length);
  if (rank <= 0) printf("%s\n", text);
}

ROLE(SpawnTheDetail) {
  ReturnErrors();
  MPI_Comm children;
  PrintError(MPI_Comm_spawn(arguments[2], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &children,
                            MPI_ERRCODES_IGNORE));
}

/* Each child prints where it is, and its arguments. */
ROLE(SpawnWithOddArguments) {
  if (Parent() != MPI_COMM_NULL) {
    printf("%s", getenv("REACHED"));
    for (char** word = arguments + 2; *word != NULL; ++word) printf("|%s", *word);
    printf("\n");
    return;
  }
  int* universe;
  int found;
  MPI_Comm_get_attr(WORLD, MPI_UNIVERSE_SIZE, (void*)&universe, &found);
  char* words[] = {arguments[1], ":", "-n", "a b", "$(false)", "", NULL};
  MPI_Comm children;
  MPI_Comm_spawn(arguments[0], words, *universe - size, MPI_INFO_NULL, 0, WORLD, &children,
                 MPI_ERRCODES_IGNORE);
}

ROLE(LoseAChild) {
  if (Parent() != MPI_COMM_NULL) abort();
  MPI_Comm children;
  SpawnSelf(1, MPI_INFO_NULL, WORLD, &children);
  MPI_Barrier(children);
}

ROLE(ServeTwice) {
  char port[MPI_MAX_PORT_NAME];
  if (rank <= 0) {
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Publish_name("the/../service", MPI_INFO_NULL, port);
    printf("%s\n", port);
    fflush(stdout);
  }
  for (int i = 0; i < 2; ++i) {
    MPI_Comm client;
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &client);
    WorkTogether(client, 0);
    MPI_Comm_disconnect(&client);
  }
}

/* The last rank calls alone, before any message has told it that the others are there. */
BARE_ROLE(CallFromASession) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm self;
  MPI_Comm server;
  if (rank == 0) usleep(200000);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://SELF", &group);
  MPI_Comm_create_from_group(group, "self", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &self);
  if (rank == size - 1) {
    MPI_Comm_connect(arguments[2], MPI_INFO_NULL, 0, self, &server);
    WorkTogether(server, 1);
    MPI_Comm_disconnect(&server);
  }
  MPI_Session_finalize(&session);
}

/* At the port in the detail, or else by its name. */
ROLE(CallTheServer) {
  ReturnErrors();
  char port[MPI_MAX_PORT_NAME];
  if (arguments[2] == NULL)
    CHECK(MPI_Lookup_name("the/../service", MPI_INFO_NULL, port) == MPI_SUCCESS);
  MPI_Comm server;
  const int code = MPI_Comm_connect(arguments[2] != NULL ? arguments[2] : port, MPI_INFO_NULL, 0,
                                    WORLD, &server);
  if (code != MPI_SUCCESS) return PrintError(code);
  MPI_Comm_set_errhandler(server, MPI_ERRORS_ARE_FATAL);
  WorkTogether(server, 1);
  MPI_Comm_disconnect(&server);
}
