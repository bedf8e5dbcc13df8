/* Programs that are saved and restarted while they run, and know nothing of it. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/socket.h>

#include "role.h"

enum { kLarge = 1 << 15, kEarly = 1 << 14 };

static uint64_t Mix(uint64_t state, uint64_t more) {
  state = (state ^ more) * 0x9e3779b97f4a7c15;
  return state ^ state >> 29;
}

static uint64_t MixAll(uint64_t state, const uint64_t* words, int count) {
  for (int i = 0; i < count; ++i) state = Mix(state, words[i]);
  return state;
}

static void Spread(uint64_t* words, int count, uint64_t state) {
  for (int i = 0; i < count; ++i) words[i] = state + i;
}

/* One step of every kind of traffic, each of which feeds the state. */
static uint64_t Exchange(uint64_t state, MPI_Comm comm, MPI_Win win, int step) {
  static _Thread_local uint64_t out[kLarge];
  static _Thread_local uint64_t in[kLarge];
  const int next = (rank + 1) % size;
  const int last = (rank + size - 1) % size;
  const int count = step % 3 == 0 ? kLarge : 1 + step % 700;
  MPI_Request requests[3];
  const double part = (double)(state % 1000003) / 7;
  union {
    double sum;
    uint64_t bits;
  } all;
  Spread(out, count, state);
  MPI_Isend(out, count, MPI_UINT64_T, next, 0, comm, &requests[0]);
  MPI_Iallreduce(&part, &all.sum, 1, MPI_DOUBLE, MPI_SUM, comm, &requests[1]);
  if (step % size == rank) usleep(1000);
  MPI_Irecv(in, count, MPI_UINT64_T, last, 0, comm, &requests[2]);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  state = MixAll(Mix(state, all.bits), in, count);
  if (win == MPI_WIN_NULL) return state;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
  MPI_Get_accumulate(&state, 1, MPI_UINT64_T, in, 1, MPI_UINT64_T, next, 0, 1, MPI_UINT64_T,
                     MPI_BXOR, win);
  MPI_Win_unlock(next, win);
  return Mix(state, in[0]);
}

static volatile sig_atomic_t signals_handled;
static void OnSignal(int signal) { signals_handled += signal == SIGUSR1; }

/* It makes STEPS steps, but the last waits for the file go-0. */
static int Steps(void) { return NumberIn("STEPS") > 0 ? NumberIn("STEPS") : 600; }

static void* ExchangeOnThread(void* comm) {
  uint64_t state = rank;
  for (int step = 0; step < Steps(); ++step)
    state = Exchange(state, *(MPI_Comm*)comm, MPI_WIN_NULL, step);
  return (void*)(uintptr_t)state;  // NOLINT(performance-no-int-to-ptr)
}

#ifdef __x86_64__
static int released;

/* The upper half of the vector is in a register alone, whenever the thread is stopped. */
__attribute__((target("avx"))) static void* HoldVector(void* unused) {
  double held __attribute__((vector_size(32))) = {1, 2, 3, 4};
  Tell("holding", 0);
  __asm__ volatile("1: pause; cmpl $0, %1; je 1b" : "+x"(held) : "m"(released));
  CHECK(held[0] == 1 && held[1] == 2 && held[2] == 3 && held[3] == 4);
  return unused;
}

static void AwaitWithVectorHeld(void) {
  pthread_t holder;
  CHECK(pthread_create(&holder, NULL, HoldVector, NULL) == 0);
  AwaitOutsideMpi("go", 0);
  __atomic_store_n(&released, 1, __ATOMIC_RELEASE);
  CHECK(pthread_join(holder, NULL) == 0);
}
#endif

static void Churn(bool threads) {
  static uint64_t early[3][kEarly];
  char path[32];
  CHECK(signal(SIGUSR1, OnSignal) != SIG_ERR);
  snprintf(path, sizeof path, "log-%d", rank);
  FILE* log = fopen(path, rank % 2 == 0 ? "w" : "a");
  CHECK(log != NULL);
  uint64_t* cell;
  MPI_Win win;
  MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, WORLD, &cell, &win);
  *cell = 0;
  MPI_File file;
  MPI_File_open(WORLD, "states", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_Comm own;
  MPI_Comm_dup(WORLD, &own);
  pthread_t thread;
  CHECK(!threads || pthread_create(&thread, NULL, ExchangeOnThread, &own) == 0);

  /* Two large messages stay unreceived throughout, one of them claimed by a probe. */
  MPI_Request pending[2];
  MPI_Message claimed;
  for (int i = 0; i < 2; ++i) {
    Spread(early[i], kEarly, 1000 * rank + i);
    MPI_Issend(early[i], kEarly, MPI_UINT64_T, (rank + 1) % size, 1 + i, WORLD, &pending[i]);
  }
  MPI_Mprobe(MPI_ANY_SOURCE, 1, WORLD, &claimed, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  Tell("running", rank);

  uint64_t state = rank;
  double time = MPI_Wtime();
  for (int step = 0; step < Steps(); ++step) {
    state = Exchange(state, WORLD, win, step);
    fprintf(log, "%d %016lx\n", step, state);
    fflush(log);
    MPI_Request written;
    MPI_File_iwrite_at(file, 8 * ((MPI_Offset)step * size + rank), &state, 1, MPI_UINT64_T,
                       &written);
    MPI_Wait(&written, MPI_STATUS_IGNORE);
    CHECK(MPI_Wtime() >= time);
    time = MPI_Wtime();
  }
  void* other = NULL;
  CHECK(!threads || pthread_join(thread, &other) == 0);
#ifdef __x86_64__
  if (rank == 0 && Given("vector")) AwaitWithVectorHeld();
#endif
  if (rank == 0) AwaitOutsideMpi("go", 0);
  MPI_Mrecv(early[2], kEarly, MPI_UINT64_T, &claimed, MPI_STATUS_IGNORE);
  state = MixAll(Mix(state, (uintptr_t)other), early[2], kEarly);
  MPI_Recv(early[2], kEarly, MPI_UINT64_T, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
  state = MixAll(state, early[2], kEarly);
  MPI_Waitall(2, pending, MPI_STATUSES_IGNORE);
  CHECK(raise(SIGUSR1) == 0 && signals_handled == 1 && fclose(log) == 0);
  MPI_File_close(&file);
  MPI_Win_free(&win);
  MPI_Allreduce(MPI_IN_PLACE, &state, 1, MPI_UINT64_T, MPI_BXOR, WORLD);
  if (rank == 0) printf("%016lx\n", state);
}

ROLE(ChurnAlone) { Churn(false); }
THREADED_ROLE(ChurnOnThreads) { Churn(true); }

static pthread_rwlock_t readers_and_writers = PTHREAD_RWLOCK_INITIALIZER;

static pthread_mutex_t* MakeMutex(int type, int robustness) {
  /* It lies across two pages. */
  static _Alignas(4096) char pages[8192];
  pthread_mutex_t* mutex = (pthread_mutex_t*)(pages + 4096 - 8);
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_settype(&kind, type);
  pthread_mutexattr_setrobust(&kind, robustness);
  pthread_mutex_init(mutex, &kind);
  return mutex;
}

static void* KeepLocking(void* unused) {
  pthread_mutex_t* mutex = MakeMutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
  while (!Told("go", 0)) {
    for (int i = 0; i < 10000; ++i) {
      CHECK(pthread_mutex_trylock(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
      CHECK(pthread_rwlock_trywrlock(&readers_and_writers) == 0);
      CHECK(pthread_rwlock_unlock(&readers_and_writers) == 0);
    }
  }
  return unused;
}

/* Unless the detail names another kind, these are locks that do not know their owner. */
static void HoldLock(void) {
  const int type = Given("recursive")  ? PTHREAD_MUTEX_RECURSIVE
                   : Given("checking") ? PTHREAD_MUTEX_ERRORCHECK
                                       : PTHREAD_MUTEX_NORMAL;
  pthread_mutex_lock(
      MakeMutex(type, Given("robust") ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED));
  Given("writing") ? pthread_rwlock_wrlock(&readers_and_writers)
                   : pthread_rwlock_rdlock(&readers_and_writers);
}

THREADED_ROLE(TakeAndReleaseLocks) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, KeepLocking, NULL) == 0);
  Tell("running", rank);
  CHECK(pthread_join(thread, NULL) == 0);
}

/* The other ranks wait in MPI_Finalize. With "crash", the first run of rank 0 ends badly. */
ROLE(HoldUntilTold) {
  if (rank == size - 1) {
    int pair[2];
    HoldLock();
    CHECK(!Given("socket") || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    CHECK(!Given("deleted") || (open("gone", O_CREAT | O_RDWR, 0600) >= 0 && unlink("gone") == 0));
    if (Given("child") && fork() == 0) {
      AwaitOutsideMpi("go", 0);
      _exit(0);
    }
  }
  if (Given("shared")) {
    void* base;
    MPI_Win win;
    MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, WORLD, &base, &win);
  }
  if (rank == 0) printf("begun\n");
  fflush(stdout);
  MPI_Barrier(WORLD);
  Tell("running", rank);
  if (rank != 0) return;
  /* It may call MPI all the time, and yet never wait. */
  for (int ignored; Given("busy") && !Told("go", 0);) MPI_Comm_size(WORLD, &ignored);
  AwaitOutsideMpi("go", 0);
  if (Given("crash") && !Told("crashed", 0)) {
    Tell("crashed", 0);
    raise(SIGKILL);
  }
  printf("ended\n");
}
