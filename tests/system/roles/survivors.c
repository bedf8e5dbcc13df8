/* Jobs that lose ranks under --with-ft. */
#include <mpi-ext.h>
#include <signal.h>
#include <sys/time.h>

#include "role.h"

static void Die(int signal) {
  (void)signal;
  raise(SIGKILL);
}

/* At a moment that has nothing to do with where it is. */
static void DieWithin(unsigned* seed, int microseconds) {
  signal(SIGALRM, Die);
  const int delay = 1 + rand_r(seed) % microseconds;
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {delay / 1000000, delay % 1000000}}, NULL);
}

static bool IsFault(int code) {
  CHECK(code == MPI_SUCCESS || code == MPIX_ERR_PROC_FAILED || code == MPIX_ERR_REVOKED);
  return code != MPI_SUCCESS;
}

/* Whatever returns with no error must be right. */
static bool TryToWork(MPI_Comm comm, int step) {
  enum { kInts = 30000 };
  static int out[kInts];
  static int in[kInts];
  int me;
  int count;
  MPI_Comm_rank(comm, &me);
  MPI_Comm_size(comm, &count);
  const int ints = step % 4 == 0 ? kInts : 3;
  for (int i = 0; i < ints; ++i) out[i] = i + me + step;
  const int before = (me + count - 1) % count;
  if (IsFault(MPI_Sendrecv(out, ints, MPI_INT, (me + 1) % count, 0, in, ints, MPI_INT,
                           step % 3 == 0 ? MPI_ANY_SOURCE : before, 0, comm, MPI_STATUS_IGNORE)))
    return false;
  for (int i = 0; i < ints; ++i) CHECK(in[i] == i + before + step);
  if (IsFault(MPI_Allreduce(out, in, ints, MPI_INT, MPI_SUM, comm))) return false;
  for (int i = 0; i < ints; ++i) CHECK(in[i] == count * (i + step) + count * (count - 1) / 2);
  return true;
}

/* All but two ranks die, at times drawn from SEED. Each survivor prints a digest of every answer
 * that it got from an agreement or a shrink, which must be the same on both. */
ROLE(OutliveRandomDeaths) {
  ReturnErrors();
  MPI_Comm comm;
  MPI_Comm_dup(WORLD, &comm);
  int flag = 0;
  MPIX_Comm_agree(comm, &flag);
  const int first_survivor = NumberIn("SEED") % size;
  unsigned seed = NumberIn("SEED") * 1000 + rank;
  if (rank != first_survivor && rank != (first_survivor + 2) % size)
    DieWithin(&seed, NumberIn("WITHIN_MS") * 1000);
  unsigned digest = 0;
  for (int step = 0, count = size; count > 2; ++step) {
    const bool worked = Given("agreeing") || TryToWork(comm, step);
    if (!worked) MPIX_Comm_revoke(comm);
    flag = ~(2 << (rank + step) % 20) - !worked;
    const bool faulted = IsFault(MPIX_Comm_agree(comm, &flag));
    digest = (digest * 31 + flag) * 2 + faulted;
    if (!faulted && flag % 2 != 0) continue;
    MPI_Comm smaller;
    CHECK(MPIX_Comm_shrink(comm, &smaller) == MPI_SUCCESS);
    MPI_Comm_free(&comm);
    comm = smaller;
    MPI_Comm_size(comm, &count);
    digest = digest * 31 + count;
  }
  CHECK(TryToWork(comm, 0));
  printf("%u\n", digest);
}

/* Rank 0 dies in each round, alone or with its whole host, and is replaced. */
ROLE(ReplaceTheDead) {
  MPI_Comm comm;
  MPI_Comm other;
  struct {
    int round;
    int size;
  } plan = {0, size};
  MPI_Comm_get_parent(&other);
  other == MPI_COMM_NULL ? MPI_Comm_dup(WORLD, &comm) : MPI_Intercomm_merge(other, 1, &comm);
  for (int me, count;; ++plan.round) {
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK(MPI_Bcast(&plan, 2, MPI_INT, 0, comm) == MPI_SUCCESS);
    CHECK(TryToWork(comm, 0));
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &count);
    CHECK(count == plan.size);
    if (plan.round == 2) {
      printf("whole\n");
      return;
    }
    int flag = 1;
    MPIX_Comm_agree(comm, &flag);
    /* The agent is the parent of all the host's ranks, and they die with it. */
    if (me == 0) kill(Given("host") ? getppid() : getpid(), SIGKILL);
    if (me == 0) pause();
    CHECK(IsFault(MPI_Barrier(comm)));
    MPIX_Comm_revoke(comm);
    MPIX_Comm_shrink(comm, &comm);
    MPI_Comm_size(comm, &count);
    CHECK(SpawnSelf(plan.size - count, MPI_INFO_NULL, comm, &other) == MPI_SUCCESS);
    MPI_Intercomm_merge(other, 0, &comm);
  }
}

ROLE(AcknowledgeADeath) {
  ReturnErrors();
  MPI_Comm pair;
  MPI_Comm_split(WORLD, rank / 2, 0, &pair);
  int value = 0;
  MPIX_Comm_agree(WORLD, &value);
  if (rank == 2) raise(SIGKILL);
  if (rank == 0) {
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPIX_ERR_PROC_FAILED_PENDING);
    CHECK(MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE) ==
          MPIX_ERR_PROC_FAILED);
    MPI_Group failed;
    MPIX_Comm_get_failed(WORLD, &failed);
    MPI_Group_compare(failed, Ranks(2, 2), &value);
    CHECK(value == MPI_IDENT);
    MPIX_Comm_ack_failed(WORLD, 9, &value);
    CHECK(value == 1 && MPI_Barrier(pair) == MPI_SUCCESS);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && value == 42);
  } else {
    CHECK(MPI_Barrier(pair) == MPI_SUCCESS);
    MPI_Send(&(int){42}, 1, MPI_INT, 0, 0, WORLD);
  }
  /* Rank 1 has yet to acknowledge it. */
  CHECK(MPIX_Comm_agree(WORLD, &value) == MPIX_ERR_PROC_FAILED);
  MPIX_Comm_failure_ack(WORLD);
  CHECK(MPIX_Comm_agree(WORLD, &value) == MPI_SUCCESS);
}

/* The halves of a split share a context. */
ROLE(RevokeOneHalf) {
  ReturnErrors();
  MPI_Comm half;
  MPI_Comm_split(WORLD, rank % 2, 0, &half);
  if (rank == 0) MPIX_Comm_revoke(half);
  for (int revoked = rank % 2; !revoked;) MPIX_Comm_is_revoked(half, &revoked);
  MPI_Group ignored;
  MPI_Barrier(WORLD);
  MPIX_Comm_get_failed(WORLD, &ignored);
  CHECK(MPI_Barrier(half) == (rank % 2 == 0 ? MPIX_ERR_REVOKED : MPI_SUCCESS));
}

/* Rank 0 has each one first, so the others may hear of its end before they have it. */
ROLE(RevokeAtBirth) {
  ReturnErrors();
  for (int round = 0; round < 200; ++round) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0) MPIX_Comm_revoke(comm);
    CHECK(MPI_Barrier(comm) == MPIX_ERR_REVOKED);
    MPI_Comm_free(&comm);
  }
}

BARE_ROLE(DieBeforeInit) {
  if (rank == 0) raise(SIGKILL);
  MPI_Init(NULL, NULL);
  ReturnErrors();
  CHECK(MPI_Ssend(NULL, 0, MPI_INT, 0, 0, WORLD) == MPIX_ERR_PROC_FAILED);
  MPI_Comm rest;
  MPIX_Comm_shrink(WORLD, &rest);
  CHECK(TryToWork(rest, 0));
  MPI_Finalize();
}

ROLE(DieHoldingALock) {
  MPI_Win window;
  int* base;
  MPI_Win_allocate(4, 4, MPI_INFO_NULL, WORLD, (void*)&base, &window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  if (rank == 1) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  int flag = 0;
  ReturnErrors();
  MPIX_Comm_agree(WORLD, &flag);
  if (rank == 1) raise(SIGKILL);
  CHECK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window) == MPIX_ERR_PROC_FAILED);
}
