/* Starting and ending MPI in every order that sessions allow. */
#include "role.h"

static MPI_Session Open(void) {
  MPI_Session session;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  return session;
}

/* A communicator of the ranks up to `last`. */
static MPI_Comm Join(MPI_Session session, int last) {
  MPI_Group group;
  MPI_Comm comm;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Group_range_incl(group, 1, (int[][3]){{0, last, 1}}, &group);
  MPI_Comm_create_from_group(group, "roles", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  return comm;
}

static void Talk(MPI_Comm comm) {
  int members;
  int sum;
  MPI_Comm_size(comm, &members);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
  CHECK(sum == members * (members - 1) / 2);
}

static void TalkAndClose(MPI_Session session, int last) {
  MPI_Comm comm = Join(session, last);
  Talk(comm);
  MPI_Comm_disconnect(&comm);
  MPI_Session_finalize(&session);
}

static MPI_Session kept;
static void (*last_words)(void);

static void SayLastWords(void) {
  last_words();
  if (rank == 0) puts("ended");
}

__attribute__((destructor)) static void Destroy(void) {
  if (Given("destructor")) SayLastWords();
}

/* Ahead of any call to MPI, as a C++ global's destructor is, so that it runs after MPI's own. */
static void AtExit(void (*words)(void)) {
  last_words = words;
  if (!Given("destructor")) CHECK(atexit(SayLastWords) == 0);
}

static void CloseKept(void) { TalkAndClose(kept, size - 1); }
static void OpenAndClose(void) { TalkAndClose(Open(), size - 1); }
static void TalkAndFinalize(void) {
  Talk(WORLD);
  MPI_Finalize();
}

BARE_ROLE(CloseAtExit) {
  AtExit(CloseKept);
  kept = Open();
}

BARE_ROLE(AnotherSessionAtExit) {
  AtExit(OpenAndClose);
  OpenAndClose();
}

BARE_ROLE(FinalizeAtExit) {
  AtExit(TalkAndFinalize);
  MPI_Init(NULL, NULL);
  OpenAndClose();
}

BARE_ROLE(SessionAtExitAfterFinalize) {
  AtExit(OpenAndClose);
  MPI_Init(NULL, NULL);
  TalkAndFinalize();
}

/* Rank 1 exits in the middle of its work. */
BARE_ROLE(SessionLeftOpen) {
  MPI_Comm comm = Join(Open(), size - 1);
  if (rank != 1) Talk(comm);
}

/* Each rank opens its session only when the one before has used its own. */
BARE_ROLE(OpeningIsLocal) {
  if (Given("finalized")) {
    MPI_Init(NULL, NULL);
    TalkAndFinalize();
  }
  if (rank > 0) AwaitOutsideMpi("opened", rank - 1);
  MPI_Session session = Open();
  MPI_Group group;
  int own;
  int all;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Group_rank(group, &own);
  MPI_Group_size(group, &all);
  CHECK(own == rank && all == size);
  Tell("opened", rank);
  TalkAndClose(session, size - 1);
}

/* The last rank never starts MPI. It ends before the others begin, or "outlives" their work. */
BARE_ROLE(OneNeverStarts) {
  if (rank == size - 1) {
    if (Given("outlives")) AwaitOutsideMpi("closed", 0);
    Tell("ending", 0);
    return;
  }
  if (!Given("outlives")) AwaitOutsideMpi("ending", 0), usleep(100000);
  TalkAndClose(Open(), size - 2);
  Tell("closed", rank);
}

/* All ranks go on, or just a "pair". */
BARE_ROLE(SessionAfterFinalize) {
  const int last = Given("pair") ? 1 : size - 1;
  MPI_Init(NULL, NULL);
  TalkAndFinalize();
  for (int round = 0; round < 2 && rank <= last; ++round) TalkAndClose(Open(), last);
}

/* Only rank 0 has a session open as all finalize. The others' MPI_Finalize must not wait for it. */
BARE_ROLE(SessionAcrossFinalize) {
  if (rank == 0) kept = Open();
  MPI_Init(NULL, NULL);
  TalkAndFinalize();
  Tell("finalized", rank);
  for (int other = 0; other < size; ++other) AwaitOutsideMpi("finalized", other);
  if (rank < 2) TalkAndClose(rank == 0 ? kept : Open(), 1);
}

/* Ranks 1 and 2 have never talked, and first do so when rank 1 is in MPI_Finalize. */
ROLE(FirstContactWhileFinalizing) {
  static int word;
  if (rank == 1) {
    MPI_Request request;
    MPI_Irecv(&word, 1, MPI_INT, 2, 0, WORLD, &request);
    MPI_Request_free(&request);
    Tell("finalizing", 1);
  }
  if (rank == 2) {
    AwaitOutsideMpi("finalizing", 1);
    usleep(300000);
    MPI_Ssend(&word, 1, MPI_INT, 1, 0, WORLD);
  }
}

THREADED_ROLE(DefaultLevelIsTheProcesses) {
  MPI_Session session = Open();
  MPI_Info info;
  MPI_Session_get_info(session, &info);
  CHECK(strcmp(TakeHint(info, "thread_level"), "MPI_THREAD_MULTIPLE") == 0);
  MPI_Session_finalize(&session);
}

BARE_ROLE(MisspeltLevelIsRefused) {
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPEL");
  CHECK(MPI_Session_init(info, MPI_ERRORS_RETURN, &kept) == MPI_ERR_INFO_VALUE);
  OpenAndClose();
}
