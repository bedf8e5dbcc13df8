/* Operations that must finish while rank 1 stays away from MPI. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "role.h"

enum { kItems = 1 << 20 };

static int out[kItems];
static int in[kItems];

static void Fill(void) {
  for (int i = 0; i < kItems; ++i) out[i] = i + rank;
}

static void CheckArrived(int times, int plus) {
  for (int i = 0; i < kItems; ++i) CHECK(in[i] == times * i + plus);
}

/* Rank 1 returns to MPI only after rank 0 has finished. */
static void Finish(int count, MPI_Request* requests) {
  if (rank == 1) AwaitOutsideMpi("finished", 0);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  if (rank == 0) Tell("finished", 0);
}

static void Exchange(void) {
  MPI_Request requests[2];
  Fill();
  MPI_Irecv(in, kItems, MPI_INT, 1 - rank, 0, WORLD, &requests[0]);
  MPI_Isend(out, kItems, MPI_INT, 1 - rank, 0, WORLD, &requests[1]);
  Finish(2, requests);
  CheckArrived(1, 1 - rank);
}

ROLE(ExchangeWhileAway) { Exchange(); }
THREADED_ROLE(ThreadedExchangeWhileAway) { Exchange(); }

ROLE(BurstWhileAway) {
  enum { kMessages = 5000 };
  static MPI_Request requests[kMessages];
  Fill();
  for (int i = 0; i < kMessages; ++i) {
    if (rank == 1) MPI_Isend(&out[i], 1, MPI_INT, 0, 0, WORLD, &requests[i]);
    if (rank == 0) MPI_Irecv(&in[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
  }
  Finish(kMessages, requests);
  for (int i = 0; rank == 0 && i < kMessages; ++i) CHECK(in[i] == i + 1);
}

ROLE(AllreduceWhileAway) {
  MPI_Request request;
  Fill();
  MPI_Iallreduce(out, in, kItems, MPI_INT, MPI_SUM, WORLD, &request);
  Finish(1, &request);
  CheckArrived(2, 1);
}

/* The other rank holds a lock on the file until the call that starts the write has returned. */
ROLE(WriteWhileAway) {
  MPI_File file;
  MPI_Request request;
  Fill();
  MPI_File_open(MPI_COMM_SELF, "locked", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_set_atomicity(file, 1);
  if (rank == 0) {
    const int fd = open("locked", O_RDWR);
    CHECK(lockf(fd, F_LOCK, 0) == 0);
    Tell("locked", 0);
    AwaitOutsideMpi("begun", 1);
    close(fd);
  } else {
    AwaitOutsideMpi("locked", 0);
    MPI_File_iwrite_at(file, 0, out, kItems, MPI_INT, &request);
    Tell("begun", 1);
    for (struct stat facts; stat("locked", &facts) != 0 || facts.st_size != sizeof out;)
      usleep(1000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_File_close(&file);
}

ROLE(PassiveTargetWhileAway) {
  MPI_Win win;
  Fill();
  MPI_Win_create(out, sizeof out, 1, MPI_INFO_NULL, WORLD, &win);
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    MPI_Get(in, kItems, MPI_INT, 1, 0, kItems, MPI_INT, win);
    MPI_Win_unlock(1, win);
    CheckArrived(1, 1);
  }
  Finish(0, NULL);
  MPI_Win_free(&win);
}

static pthread_t main_thread;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature. */
static void AddOnMainThread(void* from, void* to, int* count, MPI_Datatype* type) {
  CHECK(pthread_equal(pthread_self(), main_thread) && *type == MPI_INT);
  for (int i = 0; i < *count; ++i) ((int*)to)[i] += ((int*)from)[i];
}

ROLE(UserOperationAwaitsTheProgram) {
  MPI_Op op;
  MPI_Request request;
  main_thread = pthread_self();
  Fill();
  MPI_Op_create(AddOnMainThread, 1, &op);
  MPI_Iallreduce(out, in, kItems, MPI_INT, op, WORLD, &request);
  usleep(200000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Op_free(&op);
  CheckArrived(2, 1);
}

ROLE(ForkWhileAway) {
  MPI_Request request;
  Fill();
  MPI_Iallreduce(out, in, kItems, MPI_INT, MPI_SUM, WORLD, &request);
  for (int i = 0; rank == 1 && i < 20; ++i) {
    int status = -1;
    usleep(5000);
    if (fork() == 0) exit(0);
    CHECK(wait(&status) > 0 && status == 0);
  }
  Finish(1, &request);
  CheckArrived(2, 1);
}

ROLE(CountThreads) {
  int entries = 0;
  DIR* tasks = opendir("/proc/self/task");
  while (tasks != NULL && readdir(tasks) != NULL) ++entries;
  CHECK(tasks != NULL && closedir(tasks) == 0 && entries - 2 == (Given("alone") ? 1 : 2));
}
