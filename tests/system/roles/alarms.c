/* Legal programs that resemble a mismatch or a deadlock, and what survivors see of a death. */
#include <pthread.h>

#include "role.h"

/* The first four ranks play a part four times, and each in turn is late for it. The fifth keeps the
 * time, so that the late one waits inside MPI for long enough to search what has come meanwhile. */
enum { kPlayers = 4 };
static MPI_Comm players;
static int late;

static void Dawdle(void) {
  if (rank != late) return;
  MPI_Sendrecv(NULL, 0, MPI_INT, kPlayers, 0, NULL, 0, MPI_INT, kPlayers, 0, WORLD,
               MPI_STATUS_IGNORE);
}

static void CheckSum(MPI_Comm comm, int expected) {
  int sum;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
  CHECK(sum == expected);
}

static void WithEachLate(void (*part)(void)) {
  for (late = 0; late < kPlayers; ++late) {
    MPI_Comm_split(WORLD, rank < kPlayers ? 0 : MPI_UNDEFINED, 0, &players);
    if (rank == kPlayers) {
      MPI_Recv(NULL, 0, MPI_INT, late, 0, WORLD, MPI_STATUS_IGNORE);
      usleep(800000);
      MPI_Send(NULL, 0, MPI_INT, late, 0, WORLD);
      continue;
    }
    /* These take the first numbers, which the parts' tags are equal to. */
    MPI_Barrier(players);
    CheckSum(players, 6);
    part();
    CheckSum(players, 6);
    MPI_Comm_free(&players);
  }
}

#define LATE_ROLE(name)                    \
  static void name##Part(void);            \
  ROLE(name) { WithEachLate(name##Part); } \
  static void name##Part(void)

/* Overlapping groups meet under one tag, between the parent's own collectives. */
LATE_ROLE(GroupsWithEqualTags) {
  const int ranges[][2] = {{0, 3}, {0, 2}, {1, 3}, {0, 3}};
  MPI_Comm made[4];
  Dawdle();
  for (int i = 0; i < 4; ++i) {
    int word = rank;
    MPI_Group group = Ranks(ranges[i][0], ranges[i][1]);
    if (Given("named")) {
      MPI_Comm_create_from_group(group, "same", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made[i]);
    } else {
      MPI_Comm_create_group(players, group, i / 3, &made[i]);
    }
    MPI_Bcast(&word, 1, MPI_INT, 0, players);
    CHECK(word == 0);
  }
  for (int i = 0; i < 4; ++i) {
    if (made[i] != MPI_COMM_NULL) CheckSum(made[i], i == 1 ? 3 : 6);
  }
}

/* A tag is also the number of a collective that the late rank has begun and the others have not. */
LATE_ROLE(GroupBesideImmediateCollectives) {
  MPI_Request requests[2];
  MPI_Comm made;
  int sum;
  for (int step = 0; step < 2; ++step) {
    if ((step == 0) == (rank == late)) {
      MPI_Ibarrier(players, &requests[0]);
      MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, players, &requests[1]);
      Dawdle();
    } else {
      MPI_Comm_create_group(players, Ranks(0, 3), 2, &made);
    }
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  CHECK(sum == 6);
  CheckSum(made, 6);
}

LATE_ROLE(PersistentInAnyOrder) {
  MPI_Request requests[4];
  int word;
  int sum;
  int most;
  MPI_Bcast_init(&word, 1, MPI_INT, 1, players, MPI_INFO_NULL, &requests[0]);
  MPI_Allreduce_init(&rank, &sum, 1, MPI_INT, MPI_SUM, players, MPI_INFO_NULL, &requests[1]);
  MPI_Allreduce_init(&rank, &most, 1, MPI_INT, MPI_MAX, players, MPI_INFO_NULL, &requests[2]);
  MPI_Barrier_init(players, MPI_INFO_NULL, &requests[3]);
  for (int round = 0; round < 3; ++round) {
    word = rank + round;
    sum = most = 0;
    for (int i = 0; i < 4; ++i) {
      MPI_Start(&requests[(rank + round + i) % 4]);
      if (round == 1 && i == 0) Dawdle();
    }
    CheckSum(players, 6);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    CHECK(word == 1 + round && sum == 6 && most == 3);
  }
  for (int i = 0; i < 4; ++i) MPI_Request_free(&requests[i]);
}

/* The ranks of one call name its root in three ways. */
LATE_ROLE(Intercommunicators) {
  const bool low = rank < 2;
  MPI_Comm half;
  MPI_Comm inter;
  MPI_Comm merged;
  MPI_Request requests[3];
  int word = rank;
  int sum = 0;
  MPI_Comm_split(players, low, 0, &half);
  low ? MPI_Barrier(half) : MPI_Bcast(&sum, 1, MPI_INT, 1, half);
  if (Given("creating")) Dawdle();
  if (Given("named")) {
    MPI_Intercomm_create_from_groups(low ? Ranks(0, 1) : Ranks(2, 3), 0,
                                     low ? Ranks(2, 3) : Ranks(0, 1), 0, "same", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &inter);
  } else {
    MPI_Intercomm_create(half, 0, players, low ? 2 : 0, 0, &inter);
  }
  const int root = !low ? 1 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
  MPI_Ibcast(&word, 1, MPI_INT, root, inter, &requests[0]);
  if (!Given("creating")) Dawdle();
  MPI_Ireduce(&rank, &sum, 1, MPI_INT, MPI_SUM, root, inter, &requests[1]);
  MPI_Ibarrier(inter, &requests[2]);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  CHECK(word == (rank == 0 ? 0 : 1) && sum == (rank == 1 ? 5 : 0));
  MPI_Intercomm_merge(inter, low, &merged);
  CheckSum(merged, 6);
}

static void Add(void* in, void* inout, int* count, MPI_Datatype* type) {
  (void)type;
  for (int i = 0; i < *count; ++i) ((int*)inout)[i] += ((int*)in)[i];
}

/* The ranks' handles, types and function names differ, as does their order among communicators. */
LATE_ROLE(MatchingCallsThatLookUnlike) {
  MPI_Comm comms[2] = {players};
  MPI_Op ops[kPlayers];
  MPI_Datatype pair;
  MPI_Request requests[3];
  MPI_Comm copy;
  int sum = rank;
  int words[2] = {rank, rank};
  MPI_Comm_dup(players, &comms[1]);
  for (int i = 0; i < kPlayers; ++i) MPI_Op_create(Add, 1, &ops[i]);
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  for (int i = 0; i < 2; ++i) {
    if ((rank + i) % 2 == 0) {
      MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, ops[rank], comms[0], &requests[0]);
      MPI_Comm_idup(comms[0], &copy, &requests[1]);
    } else {
      rank < 2 ? MPI_Ibcast(words, 2, MPI_INT, 3, comms[1], &requests[2])
               : MPI_Ibcast_c(words, 1, pair, 3, comms[1], &requests[2]);
    }
    if (i == 0) Dawdle();
  }
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  CHECK(sum == 6 && words[1] == 3);
  CheckSum(copy, 6);
}

/* The others are more collectives ahead than a rank remembers. */
LATE_ROLE(FarAhead) {
  enum { kRounds = 600 };
  static MPI_Request requests[kRounds];
  static int words[kRounds];
  for (int i = 0; i < kRounds; ++i) {
    words[i] = rank;
    i % 3 == 0 ? MPI_Ibarrier(players, &requests[i])
               : MPI_Ibcast(&words[i], 1, MPI_INT, i % kPlayers, players, &requests[i]);
    if (i == 300) Dawdle();
  }
  MPI_Waitall(kRounds, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < kRounds; ++i) CHECK(words[i] == (i % 3 == 0 ? rank : i % kPlayers));
}

/* Longer than the launcher takes to find a deadlock. */
static int Ponder(void) { return (int)sleep(5); }

static void AddSlowly(void* in, void* inout, int* count, MPI_Datatype* type) {
  Ponder();
  Add(in, inout, count, type);
}

static int DeleteSlowly(MPI_Comm comm, int key, void* value, void* state) {
  return (void)comm, (void)key, (void)value, (void)state, Ponder();
}

static int QuerySlowly(void* state, MPI_Status* status) {
  return (void)state, (void)status, Ponder();
}

static void HandleSlowly(MPI_Comm* comm, int* code, ...) { (void)comm, (void)code, Ponder(); }

static void* CompleteSlowly(void* request) {
  Ponder();
  MPI_Grequest_complete(*(MPI_Request*)request);
  return NULL;
}

static void ReduceSlowly(void) {
  MPI_Op op;
  MPI_Request request;
  int sum;
  MPI_Op_create(AddSlowly, 1, &op);
  /* By then, rank 0 has told the launcher that it is blocked. */
  if (rank == 1) usleep(1500000);
  if (Given("immediate")) {
    MPI_Ireduce(&size, &sum, 1, MPI_INT, op, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    MPI_Reduce(&size, &sum, 1, MPI_INT, op, 0, WORLD);
  }
  CHECK(rank == 1 || sum == 4);
}

static void CallBackSlowly(void) {
  MPI_Request request;
  if (Given("attribute")) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, DeleteSlowly, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, NULL);
    MPI_Comm_delete_attr(WORLD, key);
  } else if (Given("handler")) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(HandleSlowly, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_SELF);
  } else if (Given("query")) {
    MPI_Grequest_start(QuerySlowly, NULL, NULL, NULL, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    pthread_t worker;
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
    MPI_Request copy = request;
    CHECK(Given("completion") && pthread_create(&worker, NULL, CompleteSlowly, &copy) == 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pthread_join(worker, NULL);
  }
}

static void* Listen(void* unused) {
  MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  return unused;
}

/* Every thread of both ranks is inside MPI, but one of rank 0's runs the program's own code. */
THREADED_ROLE(SlowCallbackBesideReceive) {
  pthread_t listener;
  CHECK(pthread_create(&listener, NULL, Listen, NULL) == 0);
  if (Given("reduction")) {
    ReduceSlowly();
  } else if (rank == 0) {
    CallBackSlowly();
  }
  MPI_Barrier(WORLD);
  MPI_Send(NULL, 0, MPI_INT, 1 - rank, 0, WORLD);
  pthread_join(listener, NULL);
}

ROLE(SlowReductionAlone) {
  ReduceSlowly();
  MPI_Barrier(WORLD);
}

THREADED_ROLE(DeadlockAfterCallback) {
  MPI_Op op;
  MPI_Op_create(Add, 1, &op);
  MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, op, WORLD);
  Listen(NULL);
}

enum { kEach = 1 << 18 };

static int CollectLarge(void) {
  static int in[4 * kEach];
  static int out[4 * kEach];
  MPI_Request request;
  if (Given("alltoall")) return MPI_Alltoall(in, kEach, MPI_INT, out, kEach, MPI_INT, WORLD);
  if (Given("allgather")) return MPI_Allgather(in, kEach, MPI_INT, out, kEach, MPI_INT, WORLD);
  if (!Given("immediate")) return MPI_Allreduce(in, out, kEach, MPI_INT, MPI_BOR, WORLD);
  const int code = MPI_Iallreduce(in, out, kEach, MPI_INT, MPI_BOR, WORLD, &request);
  return code != MPI_SUCCESS ? code : MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 2 of 4 dies amid large collectives, and no survivor enters MPI again until all are out. If
 * one is "absent", it does not even join the last collective until then. */
ROLE(DeathAmidCollectives) {
  const int absent = Given("absent") ? 1 : -1;
  ReturnErrors();
  CHECK(CollectLarge() == MPI_SUCCESS);
  MPI_Barrier(WORLD);
  Tell("ready", rank);
  if (rank == 2) {
    for (int other = 0; other < size; ++other) AwaitOutsideMpi("ready", other);
    ualarm(200000, 0);
  }
  for (int other = 0; rank == absent && other < size; other += 3) AwaitOutsideMpi("out", other);
  int code;
  while ((code = CollectLarge()) == MPI_SUCCESS) continue;
  Tell("out", rank);
  for (int other = 0; other < size; ++other) {
    if (other != 2) AwaitOutsideMpi("out", other);
  }
  printf("%d\n", code);
}
