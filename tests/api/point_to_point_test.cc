// Point-to-point communication, and its partitioned form.
#include "tests/api/checks.h"

namespace ingot::test {
namespace {

// Runs `send` once the next rank has posted its receive, as a ready send needs.
#define AROUND_RING(send)                                                     \
  do {                                                                        \
    int got = -1;                                                             \
    MPI_Request receive;                                                      \
    OK_C(MPI_Irecv, &got, 1, MPI_INT, previous, 7, MPI_COMM_WORLD, &receive); \
    MPI_Barrier(MPI_COMM_WORLD);                                              \
    send;                                                                     \
    Complete(&receive);                                                       \
    Equal(got, previous);                                                     \
  } while (false)

void RunOnce(MPI_Request* request) {
  OK(MPI_Start, request);
  Complete(request);
  OK(MPI_Request_free, request);
  Equal(*request, MPI_REQUEST_NULL);
}

#define SEND_MODE(blocking, immediate, persistent)                                                \
  AROUND_RING(OK_C(blocking, &me, 1, MPI_INT, next, 7, MPI_COMM_WORLD));                          \
  AROUND_RING(                                                                                    \
      (OK_C(immediate, &me, 1, MPI_INT, next, 7, MPI_COMM_WORLD, &request), Complete(&request))); \
  AROUND_RING(                                                                                    \
      (OK_C(persistent, &me, 1, MPI_INT, next, 7, MPI_COMM_WORLD, &request), RunOnce(&request))); \
  FAILS_C(MPI_ERR_RANK, blocking, &me, 1, MPI_INT, ranks, 7, MPI_COMM_WORLD);                     \
  FAILS_C(MPI_ERR_TAG, immediate, &me, 1, MPI_INT, next, MPI_ANY_TAG, MPI_COMM_WORLD, &request);  \
  FAILS_C(MPI_ERR_COUNT, persistent, &me, -1, MPI_INT, next, 7, MPI_COMM_WORLD, &request)

API_TEST(PointToPoint, SendModes) {
  MPI_Request request;
  char space[4 * (MPI_BSEND_OVERHEAD + sizeof(int))];
  FAILS_C(MPI_ERR_BUFFER, MPI_Bsend, &me, 1, MPI_INT, next, 7, MPI_COMM_WORLD);
  OK_C(MPI_Buffer_attach, space, sizeof space);
  FAILS_C(MPI_ERR_BUFFER, MPI_Buffer_attach, space, sizeof space);
  SEND_MODE(MPI_Send, MPI_Isend, MPI_Send_init);
  SEND_MODE(MPI_Ssend, MPI_Issend, MPI_Ssend_init);
  SEND_MODE(MPI_Rsend, MPI_Irsend, MPI_Rsend_init);
  SEND_MODE(MPI_Bsend, MPI_Ibsend, MPI_Bsend_init);
  OK(MPI_Buffer_flush);
  OK(MPI_Buffer_iflush, &request);
  Complete(&request);
  FAILS(MPI_ERR_ARG, MPI_Buffer_iflush, nullptr);
  void* address = nullptr;
  Number size;
  FAILS_C(MPI_ERR_ARG, MPI_Buffer_detach, nullptr, size);
  OK_C(MPI_Buffer_detach, &address, size);
  Equal(address, space);
  Equal(size.value(), sizeof space);
}

API_TEST(PointToPoint, BufferOfCommunicator) {
  MPI_Request request;
  char space[MPI_BSEND_OVERHEAD + sizeof(int)];
  void* address = nullptr;
  Number size;
  OK_C(MPI_Comm_attach_buffer, MPI_COMM_WORLD, space, sizeof space);
  FAILS_C(MPI_ERR_BUFFER, MPI_Bsend, &me, 1, MPI_INT, 0, 7, MPI_COMM_SELF);
  AROUND_RING(OK_C(MPI_Bsend, &me, 1, MPI_INT, next, 7, MPI_COMM_WORLD));
  OK(MPI_Comm_flush_buffer, MPI_COMM_WORLD);
  AROUND_RING(OK_C(MPI_Bsend, &me, 1, MPI_INT, next, 7, MPI_COMM_WORLD));
  OK(MPI_Comm_iflush_buffer, MPI_COMM_WORLD, &request);
  Complete(&request);
  OK_C(MPI_Comm_detach_buffer, MPI_COMM_WORLD, &address, size);
  Equal(address, space);
  Equal(size.value(), sizeof space);
  FAILS_C(MPI_ERR_COMM, MPI_Comm_attach_buffer, MPI_COMM_NULL, space, sizeof space);
  FAILS_C(MPI_ERR_COMM, MPI_Comm_detach_buffer, MPI_COMM_NULL, &address, size);
  FAILS(MPI_ERR_COMM, MPI_Comm_flush_buffer, MPI_COMM_NULL);
  FAILS(MPI_ERR_COMM, MPI_Comm_iflush_buffer, MPI_COMM_NULL, &request);
}

API_TEST(PointToPoint, Receives) {
  const int out[] = {me, 42};
  int in[3] = {};
  MPI_Request send;
  MPI_Request receive;
  MPI_Status status;
  Number count;
  MPI_Isend(out, 2, MPI_INT, next, 3, MPI_COMM_WORLD, &send);
  OK_C(MPI_Recv, in, 3, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
  Complete(&send);
  EqualInts(in, {previous, 42, 0});
  Equal(status.MPI_SOURCE, previous);
  Equal(status.MPI_TAG, 3);
  OK_C(MPI_Get_count, &status, MPI_INT, count);
  Equal(count.value(), 2);
  OK_C(MPI_Get_count, &status, MPI_C_DOUBLE_COMPLEX, count);
  Equal(count.value(), MPI_UNDEFINED);
  FAILS_C(MPI_ERR_TYPE, MPI_Get_count, &status, MPI_DATATYPE_NULL, count);

  MPI_Isend(out, 2, MPI_INT, next, 3, MPI_COMM_WORLD, &send);
  FAILS_C(MPI_ERR_TRUNCATE, MPI_Recv, in, 1, MPI_INT, previous, 3, MPI_COMM_WORLD, &status);
  Complete(&send);
  MPI_Isend(&out[1], 1, MPI_INT, next, 3, MPI_COMM_WORLD, &send);
  OK_C(MPI_Recv_init, in, 1, MPI_INT, previous, 3, MPI_COMM_WORLD, &receive);
  RunOnce(&receive);
  Complete(&send);
  Equal(in[0], 42);
  FAILS_C(MPI_ERR_RANK, MPI_Irecv, in, 1, MPI_INT, ranks, 3, MPI_COMM_WORLD, &receive);
  FAILS_C(MPI_ERR_RANK, MPI_Recv_init, in, 1, MPI_INT, ranks, 3, MPI_COMM_WORLD, &receive);
}

API_TEST(PointToPoint, Exchanges) {
  int in = -1;
  MPI_Request request;
  OK_C(MPI_Sendrecv, &me, 1, MPI_INT, next, 0, &in, 1, MPI_INT, previous, 0, MPI_COMM_WORLD,
       MPI_STATUS_IGNORE);
  Equal(in, previous);
  OK_C(MPI_Sendrecv_replace, &in, 1, MPI_INT, previous, 0, next, 0, MPI_COMM_WORLD,
       MPI_STATUS_IGNORE);
  Equal(in, me);
  OK_C(MPI_Isendrecv, &me, 1, MPI_INT, previous, 0, &in, 1, MPI_INT, next, 0, MPI_COMM_WORLD,
       &request);
  Complete(&request);
  Equal(in, next);
  OK_C(MPI_Isendrecv_replace, &in, 1, MPI_INT, next, 0, previous, 0, MPI_COMM_WORLD, &request);
  Complete(&request);
  Equal(in, me);
  FAILS_C(MPI_ERR_RANK, MPI_Sendrecv, &me, 1, MPI_INT, next, 0, &in, 1, MPI_INT, ranks, 0,
          MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  FAILS_C(MPI_ERR_RANK, MPI_Sendrecv_replace, &in, 1, MPI_INT, ranks, 0, next, 0, MPI_COMM_WORLD,
          MPI_STATUS_IGNORE);
  FAILS_C(MPI_ERR_RANK, MPI_Isendrecv, &me, 1, MPI_INT, ranks, 0, &in, 1, MPI_INT, next, 0,
          MPI_COMM_WORLD, &request);
  FAILS_C(MPI_ERR_RANK, MPI_Isendrecv_replace, &in, 1, MPI_INT, next, 0, ranks, 0, MPI_COMM_WORLD,
          &request);
}

API_TEST(PointToPoint, Probes) {
  MPI_Request sends[2];
  MPI_Request request;
  MPI_Message message;
  MPI_Status status;
  int flag = 1;
  int in[2] = {-1, -1};
  for (const int tag : {0, 1}) MPI_Isend(&me, 1, MPI_INT, next, tag, MPI_COMM_WORLD, &sends[tag]);
  OK(MPI_Probe, previous, 1, MPI_COMM_WORLD, &status);
  Equal(CountOf(status, MPI_INT), 1);
  OK(MPI_Iprobe, previous, 1, MPI_COMM_WORLD, &flag, &status);
  True(flag);
  OK(MPI_Mprobe, previous, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
  Equal(status.MPI_TAG, 0);
  OK(MPI_Iprobe, previous, 0, MPI_COMM_WORLD, &flag, &status);
  True(!flag);
  OK_C(MPI_Mrecv, &in[0], 1, MPI_INT, &message, &status);
  Equal(message, MPI_MESSAGE_NULL);
  OK(MPI_Improbe, previous, 1, MPI_COMM_WORLD, &flag, &message, &status);
  True(flag);
  OK_C(MPI_Imrecv, &in[1], 1, MPI_INT, &message, &request);
  Complete(&request);
  EqualInts(in, {previous, previous});
  MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);

  OK(MPI_Mprobe, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, &status);
  Equal(message, MPI_MESSAGE_NO_PROC);
  FAILS_C(MPI_ERR_COUNT, MPI_Mrecv, in, -1, MPI_INT, &message, &status);
  FAILS_C(MPI_ERR_COUNT, MPI_Imrecv, in, -1, MPI_INT, &message, &request);
  FAILS(MPI_ERR_RANK, MPI_Probe, ranks, 0, MPI_COMM_WORLD, &status);
  FAILS(MPI_ERR_RANK, MPI_Iprobe, ranks, 0, MPI_COMM_WORLD, &flag, &status);
  FAILS(MPI_ERR_RANK, MPI_Mprobe, ranks, 0, MPI_COMM_WORLD, &message, &status);
  FAILS(MPI_ERR_RANK, MPI_Improbe, ranks, 0, MPI_COMM_WORLD, &flag, &message, &status);
}

// A null request, and then a receive with tag 5 whose message has arrived.
struct Arrived {
  explicit Arrived(int room = 1) {
    MPI_Irecv(&value, room, MPI_INT, 0, 5, MPI_COMM_SELF, &requests[1]);
    MPI_Send(&me, 1, MPI_INT, 0, 5, MPI_COMM_SELF);
    for (int done = 0; done == 0;) MPI_Request_get_status(requests[1], &done, MPI_STATUS_IGNORE);
  }

  int value = -1;
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
};

// `function` completes the receive, and describes it in `statuses[at]`. If the message is too long,
// it returns `error`.
#define COMPLETES(at, error, function, ...)                                            \
  do {                                                                                 \
    Arrived fitting;                                                                   \
    MPI_Request* requests = fitting.requests;                                          \
    statuses[at].MPI_TAG = flag = index = count = -1;                                  \
    OK(function, __VA_ARGS__);                                                         \
    Equal(statuses[at].MPI_TAG, 5);                                                    \
    Equal(fitting.value, me);                                                          \
    kept = requests[1] != MPI_REQUEST_NULL;                                            \
    Complete(&requests[1]);                                                            \
    Arrived truncated(0);                                                              \
    requests = truncated.requests;                                                     \
    FAILS(error, function, __VA_ARGS__);                                               \
    if ((error) == MPI_ERR_IN_STATUS) Equal(statuses[at].MPI_ERROR, MPI_ERR_TRUNCATE); \
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);                                         \
  } while (false)

API_TEST(PointToPoint, Completion) {
  MPI_Status statuses[2];
  int flag = 0;
  int index = 0;
  int count = 0;
  int indices[2];
  bool kept = false;
  COMPLETES(0, MPI_ERR_TRUNCATE, MPI_Wait, &requests[1], statuses);
  True(!kept);
  COMPLETES(0, MPI_ERR_TRUNCATE, MPI_Test, &requests[1], &flag, statuses);
  True(!kept && flag == 1);
  COMPLETES(0, MPI_ERR_TRUNCATE, MPI_Request_get_status, requests[1], &flag, statuses);
  True(kept && flag == 1);
  COMPLETES(0, MPI_ERR_TRUNCATE, MPI_Waitany, 2, requests, &index, statuses);
  True(!kept && index == 1);
  COMPLETES(0, MPI_ERR_TRUNCATE, MPI_Testany, 2, requests, &index, &flag, statuses);
  True(!kept && index == 1 && flag == 1);
  COMPLETES(0, MPI_ERR_TRUNCATE, MPI_Request_get_status_any, 2, requests, &index, &flag, statuses);
  True(kept && index == 1 && flag == 1);
  COMPLETES(1, MPI_ERR_IN_STATUS, MPI_Waitall, 2, requests, statuses);
  True(!kept && statuses[0].MPI_ERROR == MPI_SUCCESS);
  COMPLETES(1, MPI_ERR_IN_STATUS, MPI_Testall, 2, requests, &flag, statuses);
  True(!kept && flag == 1);
  COMPLETES(1, MPI_ERR_IN_STATUS, MPI_Request_get_status_all, 2, requests, &flag, statuses);
  True(kept && flag == 1);
  COMPLETES(0, MPI_ERR_IN_STATUS, MPI_Waitsome, 2, requests, &count, indices, statuses);
  True(!kept && count == 1 && indices[0] == 1);
  COMPLETES(0, MPI_ERR_IN_STATUS, MPI_Testsome, 2, requests, &count, indices, statuses);
  True(!kept && count == 1 && indices[0] == 1);
  COMPLETES(0, MPI_ERR_IN_STATUS, MPI_Request_get_status_some, 2, requests, &count, indices,
            statuses);
  True(kept && count == 1 && indices[0] == 1);
}

API_TEST(PointToPoint, StartAndCancel) {
  int in = 0;
  int flag = 1;
  MPI_Request request;
  MPI_Status status;
  MPI_Recv_init(&in, 1, MPI_INT, previous, 9, MPI_COMM_WORLD, &request);
  OK(MPI_Startall, 1, &request);
  FAILS(MPI_ERR_REQUEST, MPI_Start, &request);
  FAILS(MPI_ERR_REQUEST, MPI_Startall, 1, &request);
  OK(MPI_Test, &request, &flag, &status);
  True(!flag);
  OK(MPI_Cancel, &request);
  OK(MPI_Wait, &request, &status);
  OK(MPI_Test_cancelled, &status, &flag);
  True(flag);
  OK(MPI_Request_free, &request);
  FAILS(MPI_ERR_REQUEST, MPI_Request_free, &request);
  FAILS(MPI_ERR_REQUEST, MPI_Cancel, &request);
  FAILS(MPI_ERR_ARG, MPI_Test_cancelled, MPI_STATUS_IGNORE, &flag);
}

API_TEST(PointToPoint, Partitions) {
  const int out[] = {me, 1, 2, 3};
  const int last[] = {3};
  int in[4] = {};
  int flag = 0;
  MPI_Request send;
  MPI_Request receive;
  FAILS_C(MPI_ERR_RANK, MPI_Psend_init, out, 4, 1, MPI_INT, ranks, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
          &send);
  FAILS_C(MPI_ERR_RANK, MPI_Precv_init, in, 2, 2, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
          MPI_INFO_NULL, &receive);
  OK_C(MPI_Psend_init, out, 4, 1, MPI_INT, next, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &send);
  OK_C(MPI_Precv_init, in, 2, 2, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &receive);
  MPI_Start(&receive);
  MPI_Start(&send);
  FAILS(MPI_ERR_REQUEST, MPI_Pready, 0, MPI_REQUEST_NULL);
  FAILS(MPI_ERR_REQUEST, MPI_Pready_range, 0, 1, MPI_REQUEST_NULL);
  FAILS(MPI_ERR_REQUEST, MPI_Pready_list, 1, last, MPI_REQUEST_NULL);
  FAILS(MPI_ERR_ARG, MPI_Parrived, receive, 2, &flag);
  OK(MPI_Pready, 0, send);
  OK(MPI_Pready_range, 1, 2, send);
  OK(MPI_Pready_list, 1, last, send);
  for (flag = 0; flag == 0;) OK(MPI_Parrived, receive, 1, &flag);
  EqualInts(&in[2], {2, 3});
  Complete(&send);
  Complete(&receive);
  EqualInts(in, {previous, 1, 2, 3});
  MPI_Request_free(&send);
  MPI_Request_free(&receive);
}

}  // namespace
}  // namespace ingot::test
