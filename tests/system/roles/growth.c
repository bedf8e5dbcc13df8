/* Time and memory as the work grows. Each count is one at which quadratic time takes minutes. */
#include <stdint.h>
#include <sys/resource.h>

#include "role.h"

enum { kMiB = 1 << 20 };

static MPI_Request requests[1000000];

static long PeakBytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

static bool Cancelled(MPI_Request* request) {
  MPI_Status status;
  int cancelled;
  MPI_Wait(request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled;
}

ROLE(CancelledSends) {
  enum { kSends = 300000 };
  for (int i = 0; rank == 1 && i < kSends; ++i)
    MPI_Issend(&rank, 1, MPI_INT, 0, 0, WORLD, &requests[i]);
  MPI_Barrier(WORLD);
  /* A prime stride visits each once. */
  for (long i = 0; rank == 1 && i < kSends; ++i)
    MPI_Cancel(&requests[Given("scattered") ? i * 100003 % kSends : kSends - 1 - i]);
  for (int i = 0; rank == 1 && i < kSends; ++i) CHECK(Cancelled(&requests[i]));
  MPI_Barrier(WORLD);
  int found;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
  CHECK(!found);
}

static int CountRelease(void* releases) { return ++*(int*)releases, MPI_SUCCESS; }

ROLE(FreedGeneralisedRequests) {
  enum { kRequests = 800000 };
  int releases = 0;
  for (int i = 0; i < kRequests; ++i) {
    MPI_Grequest_start(NULL, CountRelease, NULL, &releases, &requests[i]);
    MPI_Request copy = requests[i];
    MPI_Request_free(&copy);
  }
  for (int i = 0; i < kRequests; ++i) {
    CHECK(releases == i);
    MPI_Grequest_complete(requests[i]);
  }
  CHECK(releases == kRequests);
}

static int DeleteNewestFirst(MPI_Comm comm, int key, void* value, void* left) {
  (void)comm, (void)key;
  CHECK((intptr_t)value == --*(intptr_t*)left);
  return MPI_SUCCESS;
}

ROLE(Attributes) {
  enum { kAttributes = 400000 };
  intptr_t left;
  MPI_Comm comms[2];
  MPI_Comm_dup(MPI_COMM_SELF, &comms[0]);
  for (intptr_t i = 0; i < kAttributes; ++i) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, DeleteNewestFirst, &key, &left);
    MPI_Comm_set_attr(comms[0], key, (void*)i);
    MPI_Comm_free_keyval(&key);
  }
  MPI_Comm_dup(comms[0], &comms[1]);
  for (int i = 0; i < 2; ++i) {
    left = kAttributes;
    MPI_Comm_free(&comms[i]);
    CHECK(left == 0);
  }
}

static const char* Numeral(int number) {
  static char text[16];
  snprintf(text, sizeof text, "%07d", number);
  return text;
}

ROLE(InfoKeys) {
  enum { kKeys = 200000 };
  MPI_Info info;
  MPI_Info_create(&info);
  for (int i = 0; i < kKeys; ++i) MPI_Info_set(info, Numeral(i), Numeral(i));
  for (int i = 0; i < kKeys; i += 2) MPI_Info_delete(info, Numeral(i));
  MPI_Info_dup(info, &info);
  for (int i = 0; i < kKeys; ++i) {
    char value[16];
    int length = sizeof value;
    int found;
    MPI_Info_get_string(info, Numeral(i), &length, value, &found);
    CHECK(i % 2 == 0 ? !found : found && strcmp(value, Numeral(i)) == 0);
  }
  int keys;
  MPI_Info_get_nkeys(info, &keys);
  CHECK(keys == kKeys / 2);
}

ROLE(ErrorClasses) {
  enum { kClasses = 400000 };
  static int classes[kClasses];
  for (int i = 0; i < kClasses; ++i) MPI_Add_error_class(&classes[i]);
  for (int i = kClasses - 1; i >= 0; --i) {
    int* last;
    int found;
    MPI_Remove_error_class(classes[i]);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(*last == (i > 0 ? classes[i - 1] : MPI_ERR_LASTCODE));
  }
}

ROLE(AutomaticBufferBehindOldSend) {
  static char large[100000];
  static char small[4000];
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  const long before = PeakBytes();
  if (rank == 0) MPI_Bsend(large, sizeof large, MPI_BYTE, 1, 1, WORLD);
  for (int i = 0; i < 20000; ++i) {
    if (rank == 0) MPI_Bsend(small, sizeof small, MPI_BYTE, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(small, sizeof small, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (i % 200 == 0) MPI_Barrier(WORLD);
  }
  if (rank == 1) MPI_Recv(large, sizeof large, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
  CHECK(PeakBytes() - before < 16 * kMiB);
  void* address;
  int bytes;
  MPI_Buffer_detach(&address, &bytes);
}

/* Its blocks are single ints, or with "gapped" two ints that have a gap between them. */
ROLE(IndexedType) {
  enum { kBlocks = 500000 };
  static int places[kBlocks];
  static int spread[10 * kBlocks];
  static int packed[2 * kBlocks];
  const int length = Given("gapped") ? 2 : 1;
  MPI_Datatype type = MPI_INT;
  if (Given("gapped")) MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &type);
  for (int i = 0; i < kBlocks; ++i) places[i] = 4 * i + i % 2;
  const long before = PeakBytes();
  MPI_Type_create_indexed_block(kBlocks, length, places, type, &type);
  MPI_Type_commit(&type);
  CHECK((PeakBytes() - before) / kBlocks < 50 + 20 * (length - 1));

  for (int i = 0; i < 10 * kBlocks; ++i) spread[i] = i;
  MPI_Sendrecv(spread, 1, type, 0, 0, packed, length * kBlocks, MPI_INT, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  for (int i = 0; i < length * kBlocks; ++i)
    CHECK(packed[i] == (places[i / length] + i % length) * length);
}

/* The roles below flood rank 0 with sends from rank 1, which it does not yet receive. Each message
 * starts with its number. They are "small", "synchronous" or "large", and may have many "tags". */

enum { kLargeInts = 1024, kBehindTag = 1 << 24 };

static int numbers[1000000 + kLargeInts];

static int FloodSize(void) { return Given("million") ? 1000000 : 200000; }
static int FloodTag(int number) { return Given("tags") ? number : 0; }

static void Flood(void) {
  const int count = Given("large") ? kLargeInts : 1;
  const bool synchronous = Given("synchronous");
  for (int i = 0, sends = rank == 1 ? FloodSize() : 0; i < sends; ++i) {
    numbers[i] = i;
    (synchronous ? MPI_Issend : MPI_Isend)(&numbers[i], count, MPI_INT, 0, FloodTag(i), WORLD,
                                           &requests[i]);
  }
}

static int NextNumber(int tag) {
  static int message[kLargeInts];
  MPI_Recv(message, kLargeInts, MPI_INT, 1, tag, WORLD, MPI_STATUS_IGNORE);
  return message[0];
}

static void Drain(void) {
  const int sends = FloodSize();
  if (rank == 1) MPI_Waitall(sends, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; rank == 0 && i < sends; ++i) CHECK(NextNumber(MPI_ANY_TAG) == i);
}

/* Rank 0 takes each of rank 1's messages in another way. */
static void ReceiveBehind(MPI_Comm comm, int tag) {
  static int message[1 << 16];
  for (int i = 0; rank == 1 && i < 6; ++i) {
    message[0] = i;
    MPI_Send(message, i == 1 ? 1 << 16 : 1, MPI_INT, 0, kBehindTag, comm);
  }
  for (int i = 0; rank == 0 && i < 6; ++i) {
    const int source = i % 2 == 0 ? 1 : MPI_ANY_SOURCE;
    MPI_Status status;
    MPI_Message claimed = MPI_MESSAGE_NULL;
    if (i == 2) MPI_Probe(source, tag, comm, &status);
    for (int found = i != 3; !found;) MPI_Iprobe(source, tag, comm, &found, &status);
    if (i == 4) MPI_Mprobe(source, tag, comm, &claimed, &status);
    for (int found = i != 5; !found;) MPI_Improbe(source, tag, comm, &found, &claimed, &status);
    claimed != MPI_MESSAGE_NULL ? MPI_Mrecv(message, 1, MPI_INT, &claimed, &status)
                                : MPI_Recv(message, 1 << 16, MPI_INT, source, tag, comm, &status);
    CHECK(message[0] == i && status.MPI_SOURCE == 1 && status.MPI_TAG == kBehindTag);
  }
}

static void SendPartitionsBehind(void) {
  int message[2] = {0};
  MPI_Request request;
  message[1] = rank;
  if (rank == 1) MPI_Psend_init(message, 2, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
  if (rank == 0) MPI_Precv_init(message, 2, 1, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  if (rank == 1) MPI_Pready_range(0, 1, request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  CHECK(message[1] == 1);
}

static void ReduceBehind(void) {
  static int items[1 << 16];
  MPI_Barrier(WORLD);
  for (int count = 1; count <= 1 << 16; count <<= 8) {
    items[count - 1] = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, items, count, MPI_INT, MPI_SUM, WORLD);
    CHECK(items[count - 1] == 3);
  }
}

static void AccessBehind(void) {
  const int one = 1;
  int cell = 0;
  int fetched;
  MPI_Win win;
  MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_fence(0, win);
  MPI_Put(&one, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  MPI_Win_post(Ranks(1 - rank, 1 - rank), 0, win);
  MPI_Win_start(Ranks(1 - rank, 1 - rank), 0, win);
  MPI_Accumulate(&one, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, MPI_SUM, win);
  MPI_Win_complete(win);
  MPI_Win_wait(win);
  MPI_Barrier(WORLD);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, win);
  MPI_Fetch_and_op(&one, &fetched, MPI_INT, 1 - rank, 0, MPI_SUM, win);
  MPI_Win_unlock(1 - rank, win);
  MPI_Win_free(&win);
  CHECK(fetched == 2 && cell == 3);
}

ROLE(FloodStaysWithSender) {
  const long before = PeakBytes();
  MPI_Comm other;
  Flood();
  MPI_Comm_dup(WORLD, &other);
  for (int i = 0, found; i < 1000; ++i)
    MPI_Iprobe(MPI_ANY_SOURCE, kBehindTag, WORLD, &found, MPI_STATUS_IGNORE);
  ReceiveBehind(other, MPI_ANY_TAG);
  SendPartitionsBehind();
  ReduceBehind();
  AccessBehind();
  CHECK(rank == 1 || PeakBytes() - before < (Given("million") ? 64 : 16) * kMiB);
  /* To reach these, rank 0 may have to take in the envelopes before them. */
  if (!Given("million")) ReceiveBehind(WORLD, kBehindTag);
  Drain();
}

/* The only call that sees the last message is a probe that does not wait. */
ROLE(FloodIsProbedThrough) {
  const long before = PeakBytes();
  Flood();
  MPI_Barrier(WORLD);
  CHECK(rank == 1 || PeakBytes() - before < 16 * kMiB);
  for (int found = rank; !found;)
    MPI_Iprobe(MPI_ANY_SOURCE, FloodSize() - 1, WORLD, &found, MPI_STATUS_IGNORE);
  Drain();
}

/* The sender frees its requests, and is in MPI_Finalize by the time that they are received. */
ROLE(FloodOutlivesItsRequests) {
  const long before = PeakBytes();
  const int sends = FloodSize();
  Flood();
  for (int i = 0; rank == 1 && i < sends; ++i) MPI_Request_free(&requests[i]);
  MPI_Barrier(WORLD);
  CHECK(rank == 1 || PeakBytes() - before < 16 * kMiB);
  for (int i = 0; rank == 0 && i < sends; ++i) CHECK(NextNumber(MPI_ANY_TAG) == i);
}

/* Rank 0 waits for a tag that lies among those sent, but is none of them. */
ROLE(FloodHidesNoDeadlock) {
  Flood();
  if (rank == 1) MPI_Ssend(NULL, 0, MPI_INT, 0, 2, WORLD);
  if (rank == 0) NextNumber(1);
}

ROLE(FloodIsTakenNewestFirst) {
  const long before = PeakBytes();
  Flood();
  MPI_Barrier(WORLD);
  const int sends = FloodSize();
  CHECK(rank == 1 || PeakBytes() - before < 16 * kMiB);
  for (int i = 0; rank == 0 && i < sends; ++i)
    MPI_Irecv(&numbers[i], 1, MPI_INT, 1, sends - 1 - i, WORLD, &requests[i]);
  MPI_Waitall(sends, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; rank == 0 && i < sends; ++i) CHECK(numbers[i] == sends - 1 - i);
}

/* Every other send is cancelled. It is too late only for those whose data has left. */
ROLE(FloodIsThinned) {
  static bool gone[1000000];
  const long before = PeakBytes();
  const int sends = FloodSize();
  Flood();
  MPI_Barrier(WORLD);
  for (int i = 1; rank == 1 && i < sends; i += 2) MPI_Cancel(&requests[i]);
  for (int i = 1; rank == 1 && i < sends; i += 2) gone[i] = Cancelled(&requests[i]);
  MPI_Bcast(gone, sends, MPI_C_BOOL, 1, WORLD);
  CHECK(gone[sends - 1] && (rank == 1 || PeakBytes() - before < 16 * kMiB));
  if (rank == 1) MPI_Waitall(sends, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; rank == 0 && i < sends; ++i) CHECK(gone[i] || NextNumber(MPI_ANY_TAG) == i);
}

/* With one sender, the order of the receives alone decides which message each must get. */
ROLE(FloodKeepsItsOrder) {
  enum { kSends = 200000, kTags = 6, kBatch = 500 };
  static int tags[kSends];
  static bool taken[kSends];
  const long before = PeakBytes();
  unsigned seed = 1;
  for (int i = 0; i < kSends; ++i) {
    /* Each tag is a quarter as common as the one before, so that receives reach far back. */
    tags[i] = __builtin_ctz(rand_r(&seed) | 1 << (2 * kTags - 1)) / 2;
    numbers[i] = i;
    if (rank == 0) continue;
    (i % 7 == 0 ? MPI_Issend : MPI_Isend)(&numbers[i], 1, MPI_INT, 0, tags[i], WORLD, &requests[i]);
  }
  MPI_Barrier(WORLD);
  if (rank == 1) {
    MPI_Waitall(kSends, requests, MPI_STATUSES_IGNORE);
    return;
  }
  CHECK(PeakBytes() - before < 16 * kMiB);
  int oldest[kTags + 1] = {0}; /* For each tag, and for any. */
  for (int batch = 0; batch < kSends / kBatch; ++batch) {
    int expected[kBatch];
    for (int i = 0; i < kBatch;) {
      const int choice = rand_r(&seed) % (kTags + 1);
      const int tag = choice == kTags ? MPI_ANY_TAG : choice;
      const int source = rand_r(&seed) % 2 == 0 ? 1 : MPI_ANY_SOURCE;
      int* next = &oldest[choice];
      while (*next < kSends && (taken[*next] || (choice != kTags && tags[*next] != tag))) ++*next;
      if (*next == kSends) continue;
      if (rand_r(&seed) % 1000 == 0) {
        MPI_Status status;
        MPI_Probe(source, tag, WORLD, &status);
        CHECK(status.MPI_TAG == tags[*next]);
      }
      taken[expected[i] = *next] = true;
      MPI_Irecv(&numbers[i], 1, MPI_INT, source, tag, WORLD, &requests[i]);
      ++i;
    }
    MPI_Waitall(kBatch, requests, MPI_STATUSES_IGNORE);
    CHECK(memcmp(numbers, expected, sizeof expected) == 0);
  }
}
