/* Calls that must not wait for another rank, and waits that must end. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "role.h"

static enum { kTruthful, kEndComesFirst, kEndOnly } sockets;
static int false_ends;

/* Linux reports a hang-up ahead of the last message when the two race. This does so every time that
 * a descriptor is waiting. */
ssize_t recvmsg(int socket, struct msghdr* message, int flags) {
  struct pollfd readable = {.fd = socket, .events = POLLIN};
  static bool just_lied;
  if (sockets != kTruthful && message->msg_control != NULL && !just_lied) {
    if (poll(&readable, 1, 0) != 1) return errno = EAGAIN, -1;
    just_lied = sockets == kEndComesFirst;
    ++false_ends;
    errno = ECONNRESET;
    return Given("reset") ? -1 : 0;
  }
  just_lied = false;
  return syscall(SYS_recvmsg, socket, message, flags);
}

ROLE(DescriptorRacesHangUp) {
  int* cell;
  MPI_Win win;
  MPI_File file;
  if (!Given("connecting")) MPI_Barrier(WORLD);
  sockets = kEndComesFirst;
  MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, WORLD, &cell, &win);
  MPI_Win_fence(0, win);
  MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);
  MPI_Win_fence(0, win);
  CHECK(*cell == 1 - rank);
  MPI_Win_free(&win);
  CHECK(MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) ==
        MPI_SUCCESS);
  MPI_File_close(&file);
  CHECK(rank == 0 || false_ends > 0);
}

/* Why a window cannot be made, or NULL. */
static const char* WindowFault(void) {
  static char text[MPI_MAX_ERROR_STRING];
  int length;
  void* base;
  MPI_Win win;
  const int code = MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &win);
  if (code == MPI_SUCCESS) return MPI_Win_free(&win), NULL;
  MPI_Error_string(code, text, &length);
  return text;
}

ROLE(HangUpIsNotBlamedOnDescriptors) {
  ReturnErrors();
  CHECK(WindowFault() == NULL);
  sockets = kEndOnly;
  const char* fault = WindowFault();
  sockets = kTruthful;
  CHECK(fault != NULL && strstr(fault, "hung up") != NULL && strstr(fault, "ulimit") == NULL);
}

/* Rank 0 has no descriptor left, and gets them back one by one. */
ROLE(WindowLacksDescriptors) {
  enum { kLimit = 64 };
  int spare[kLimit];
  int held = 0;
  ReturnErrors();
  CHECK(WindowFault() == NULL);
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){kLimit, kLimit}) == 0);
  while (rank == 0 && (spare[held] = open("/dev/null", O_RDONLY)) >= 0) ++held;
  bool named = false;
  for (const char* fault; (fault = WindowFault()) != NULL;) {
    named |= strstr(fault, "cannot share a window's memory") != NULL;
    CHECK(rank != 0 || (held > 0 && close(spare[--held]) == 0));
  }
  CHECK(named);
}

ROLE(PostBehindPendingSends) {
  enum { kMessages = 4096, kBytes = 8192 };
  static char out[kBytes];
  static char in[kBytes];
  static MPI_Request requests[kMessages];
  const int other = 1 - rank;
  MPI_Group partner = Ranks(other, other);
  int cell = -1;
  MPI_Win win;
  MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &win);
  for (int i = 0; i < kMessages; ++i) {
    MPI_Isend(out, kBytes, MPI_BYTE, other, 0, WORLD, &requests[i]);
    if (i % 32 == 0) MPI_Barrier(WORLD);
  }
  /* Enough for the empty messages to use up what credit is left. */
  for (int epoch = 0; epoch < 300; ++epoch) {
    MPI_Win_post(partner, 0, win);
    MPI_Win_start(partner, 0, win);
    MPI_Put(&epoch, 1, MPI_INT, other, 0, 1, MPI_INT, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(cell == epoch);
  }
  for (int i = 0; i < kMessages; ++i)
    MPI_Recv(in, kBytes, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Waitall(kMessages, requests, MPI_STATUSES_IGNORE);
  MPI_Win_free(&win);
}

/* Rank 0 repeats a call that always has its answer at hand, while rank 1 needs it to take part. */
ROLE(SpinningMakesProgress) {
  static int cell;
  int seen;
  int flag;
  MPI_Win win;
  MPI_Request partitioned;
  MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_lock_all(0, win);
  MPI_Bcast(&cell, 1, MPI_INT, 1, WORLD);
  if (rank == 1) {
    AwaitOutsideMpi("spinning", 0);
    MPI_Accumulate(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
    MPI_Win_flush(0, win);
    Tell("flushed", 1);
  } else {
    MPI_Request unreceived;
    MPI_Isend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &unreceived);
    MPI_Probe(0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Precv_init(&seen, 1, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &partitioned);
    for (Tell("spinning", 0); !Told("flushed", 1); sched_yield()) {
      MPI_Request request = MPI_REQUEST_NULL;
      if (Given("fetch"))
        MPI_Rget_accumulate(NULL, 0, MPI_INT, &seen, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, win,
                            &request);
      if (Given("get")) MPI_Rget(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win, &request);
      if (Given("test")) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
      if (Given("testall")) MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
      if (Given("wait")) MPI_Wait(&request, MPI_STATUS_IGNORE);
      if (Given("status")) MPI_Request_get_status(unreceived, &flag, MPI_STATUS_IGNORE);
      if (Given("probe")) MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
      if (Given("nobody")) MPI_Iprobe(MPI_PROC_NULL, 0, WORLD, &flag, MPI_STATUS_IGNORE);
      if (Given("arrived")) MPI_Parrived(partitioned, 0, &flag);
    }
    MPI_Request_free(&partitioned);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&unreceived, MPI_STATUS_IGNORE);
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  CHECK(cell == 1 - rank);
}

static MPI_Win WindowOfZero(void) {
  int* cell;
  MPI_Win win;
  MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, WORLD, &cell, &win);
  *cell = 0;
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  return win;
}

static void WriteOne(MPI_Win win) {
  const int one = 1;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
  MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  MPI_Win_unlock(0, win);
}

/* Ranks 1 and 2 hand a shared lock on. Each lets go once the other has it, or has been kept from it
 * for half a second. */
ROLE(WriterAmongReaders) {
  MPI_Win win = WindowOfZero();
  if (rank == 0) {
    AwaitOutsideMpi("reading", 2);
    WriteOne(win);
  }
  for (int turn = rank, seen = rank == 0; !seen; turn += 2) {
    if (turn > 1) AwaitOutsideMpi("reading", turn - 1);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    Tell("reading", turn);
    for (int nap = 0; nap < 100 && !Told("reading", turn + 1); ++nap) usleep(5000);
    MPI_Win_unlock(0, win);
  }
  MPI_Win_free(&win);
}

/* Giving way to a writer for good would be a deadlock here. */
ROLE(ReaderAwaitsLaterReader) {
  MPI_Win win = WindowOfZero();
  if (rank != 1) AwaitOutsideMpi("reading", 1);
  if (rank == 2) usleep(300000);
  if (rank == 0) {
    WriteOne(win);
  } else {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    Tell("reading", rank);
    AwaitOutsideMpi("reading", 2);
    MPI_Win_unlock(0, win);
  }
  MPI_Win_free(&win);
}

/* From rank 0 to rank 1. */
static MPI_Request Partitioned(int* items, int partitions, int each) {
  MPI_Request request;
  if (rank == 0)
    MPI_Psend_init(items, partitions, each, MPI_INT, 1, 5, WORLD, MPI_INFO_NULL, &request);
  if (rank == 1)
    MPI_Precv_init(items, partitions, each, MPI_INT, 0, 5, WORLD, MPI_INFO_NULL, &request);
  return request;
}

/* The receiver frees its first request before the sender has made its own. */
ROLE(UnstartedPartitions) {
  int items[2] = {rank == 0 ? 7 : 0, rank == 0 ? 8 : 0};
  if (rank == 0) AwaitOutsideMpi("freed", 1);
  MPI_Request request = Partitioned(items, 2, 1);
  MPI_Request_free(&request);
  Tell("freed", rank);
  request = Partitioned(items, 2, 1);
  MPI_Start(&request);
  if (rank == 0) MPI_Pready_range(0, 1, request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  CHECK(items[0] == 7 && items[1] == 8);
  /* One that never finds its partner must not hold up the end. */
  if (rank == 1) request = Partitioned(items, 2, 1);
  if (rank == 1) MPI_Request_free(&request);
}

/* Four empty partitions arrive as two, or there are "none" at all. */
ROLE(EmptyPartitionsAwaitTheirSender) {
  const int partitions = Given("none") ? 0 : 4 >> rank;
  MPI_Request request = Partitioned(&rank, partitions, 0);
  int early = 0;
  if (rank == 1) MPI_Start(&request);
  MPI_Barrier(WORLD);
  if (rank == 1 && partitions != 0) MPI_Parrived(request, 0, &early);
  if (rank == 1 && partitions == 0) MPI_Test(&request, &early, MPI_STATUS_IGNORE);
  CHECK(!early);
  MPI_Barrier(WORLD);
  if (rank == 0) MPI_Start(&request);
  if (partitions != 0) {
    if (rank == 0) MPI_Pready_range(0, 2, request);
    for (int arrived = rank == 0; !arrived;) MPI_Parrived(request, 0, &arrived);
    if (rank == 1) MPI_Parrived(request, 1, &early);
    CHECK(!early);
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Pready(3, request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

/* The sender stays outside MPI until its message has been received, "posted" before it or not. */
ROLE(ReceiveFromAbsentSender) {
  static int items[1 << 21];
  for (int count = 1 << 13; count <= 1 << 21; count <<= 2) {
    MPI_Request request;
    for (int i = 0; i < count; ++i) items[i] = rank == 0 ? count + i : 0;
    if (rank == 1 && Given("posted")) MPI_Irecv(items, count, MPI_INT, 0, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    if (rank == 0) {
      MPI_Isend(items, count, MPI_INT, 1, 0, WORLD, &request);
      Tell("sent", count);
      AwaitOutsideMpi("received", count);
    } else if (!Given("posted")) {
      AwaitOutsideMpi("sent", count);
      MPI_Irecv(items, count, MPI_INT, 0, 0, WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; ++i) CHECK(items[i] == count + i);
    /* The sender, once back, must not write to a buffer that is the receiver's again. */
    memset(items, -rank, count * sizeof *items);
    Tell("received", count);
    MPI_Barrier(WORLD);
    for (int i = 0; i < count; ++i) CHECK(items[i] == -rank);
  }
}
