// Requests, datatypes and errors, as a program sees them.
#include <numeric>

#include <gmock/gmock.h>

#include "tests/mpi/support.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

// The indexes that a type picks from an array of ints.
std::vector<int> Picked(MPI_Datatype type) {
  std::vector<int> array(100);
  std::iota(array.begin(), array.end(), 0);
  std::vector<int> picked(array.size());
  MPI_Status status;
  MPI_Type_commit(&type);
  MPI_Sendrecv(array.data(), 1, type, 0, 0, picked.data(), 100, MPI_INT, 0, 0, MPI_COMM_SELF,
               &status);
  MPI_Type_free(&type);
  picked.resize(CountOf(status, MPI_INT));
  return picked;
}

TEST(Datatype, ConstructorsPickTheRightItems) {
  MPI_Datatype type;
  const int lengths[] = {2, 1};
  const int places[] = {7, 3};
  MPI_Type_indexed(2, lengths, places, MPI_INT, &type);
  EXPECT_THAT(Picked(type), ElementsAre(7, 8, 3));
  const int sizes[] = {4, 5};
  const int parts[] = {2, 2};
  const int starts[] = {1, 3};
  MPI_Type_create_subarray(2, sizes, parts, starts, MPI_ORDER_C, MPI_INT, &type);
  EXPECT_THAT(Picked(type), ElementsAre(8, 9, 13, 14));
  MPI_Type_create_subarray(2, sizes, parts, starts, MPI_ORDER_FORTRAN, MPI_INT, &type);
  EXPECT_THAT(Picked(type), ElementsAre(13, 14, 17, 18));
  const int how[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
  const int arguments[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
  MPI_Type_create_darray(4, 2, 2, sizes, how, arguments, parts, MPI_ORDER_C, MPI_INT, &type);
  EXPECT_THAT(Picked(type), ElementsAre(10, 11, 14, 15, 16, 19));
}

TEST(Datatype, RemembersItsArguments) {
  MPI_Datatype type;
  MPI_Type_create_hvector(3, 2, 40, MPI_SHORT, &type);
  int integers[2];
  MPI_Aint stride = 0;
  MPI_Datatype old;
  MPI_Type_get_contents(type, 2, 1, 1, integers, &stride, &old);
  EXPECT_THAT(integers, ElementsAre(3, 2));
  EXPECT_EQ(stride, 40);
  EXPECT_EQ(old, MPI_SHORT);
  MPI_Type_free(&type);
}

TEST(Datatype, AbsoluteAddressesPackFromBottom) {
  const int first = 5;
  const double second = 2.5;
  const int lengths[] = {1, 1};
  const MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE};
  MPI_Aint addresses[2];
  MPI_Get_address(&first, &addresses[0]);
  MPI_Get_address(&second, &addresses[1]);
  MPI_Datatype both;
  MPI_Type_create_struct(2, lengths, addresses, types, &both);
  MPI_Type_commit(&both);
  char packed[12];
  int position = 0;
  MPI_Pack(MPI_BOTTOM, 1, both, packed, sizeof packed, &position, MPI_COMM_SELF);
  double unpacked = 0;
  position = sizeof first;
  MPI_Unpack(packed, sizeof packed, &position, &unpacked, 1, MPI_DOUBLE, MPI_COMM_SELF);
  EXPECT_EQ(unpacked, second);
  MPI_Type_free(&both);
}

TEST(Request, PersistentOnesRestart) {
  int out = 0;
  int in = -1;
  MPI_Request requests[2];
  MPI_Recv_init(&in, 1, MPI_INT, Previous(), 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Ssend_init(&out, 1, MPI_INT, Next(), 0, MPI_COMM_WORLD, &requests[1]);
  for (; out < 3; ++out) {
    MPI_Startall(2, requests);
    int finished = 0;
    for (int index = 0;
         MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE), index != MPI_UNDEFINED;)
      ++finished;
    EXPECT_EQ(finished, 2);
    EXPECT_EQ(in, out);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST(Request, BufferedSendReturnsBeforeItsReceive) {
  const ErrorsReturn errors_return;
  Guarded message(200000);
  std::vector<char> room(message.size() + MPI_BSEND_OVERHEAD);
  MPI_Buffer_attach(room.data(), static_cast<int>(room.size()));
  Fill(message.bytes(), 1);
  EXPECT_EQ(MPI_Bsend(message.data(), message.size(), MPI_BYTE, Next(), 0, MPI_COMM_WORLD),
            MPI_SUCCESS);
  Fill(message.bytes(), 2);
  EXPECT_EQ(
      MPI_Bsend(room.data(), static_cast<int>(room.size()), MPI_BYTE, Next(), 0, MPI_COMM_WORLD),
      MPI_ERR_BUFFER);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Recv(message.data(), message.size(), MPI_BYTE, Previous(), 0, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
  EXPECT_TRUE(message.HoldsOnly(message.size(), 1));
  void* detached = nullptr;
  int size = 0;
  MPI_Buffer_detach(static_cast<void*>(&detached), &size);
  EXPECT_EQ(detached, room.data());
}

TEST(Request, NullProcessCompletesAtOnce) {
  MPI_Status status;
  int value = 3;
  MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                       &status);
  EXPECT_EQ(status.MPI_SOURCE, MPI_PROC_NULL);
  EXPECT_EQ(CountOf(status), 0);
}

TEST(Error, BadArgumentsGiveTheStandardsClasses) {
  const ErrorsReturn errors_return;
  MPI_Comm world = MPI_COMM_WORLD;
  double data[2] = {};
  MPI_Datatype uncommitted;
  MPI_Type_contiguous(1, MPI_INT, &uncommitted);
  EXPECT_EQ(MPI_Send(data, -1, MPI_INT, 0, 0, world), MPI_ERR_COUNT);
  EXPECT_EQ(MPI_Send(nullptr, 1, MPI_INT, 0, 0, world), MPI_ERR_BUFFER);
  EXPECT_EQ(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, world), MPI_ERR_TYPE);
  EXPECT_EQ(MPI_Send(data, 1, uncommitted, 0, 0, world), MPI_ERR_TYPE);
  EXPECT_EQ(MPI_Send(data, 1, MPI_INT, SizeOf(), 0, world), MPI_ERR_RANK);
  EXPECT_EQ(MPI_Send(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, world), MPI_ERR_RANK);
  EXPECT_EQ(MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, world), MPI_ERR_TAG);
  EXPECT_EQ(MPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM);
  EXPECT_EQ(MPI_Send(data, 1, MPI_INT, 0, 0, reinterpret_cast<MPI_Comm>(uncommitted)),
            MPI_ERR_COMM);
  EXPECT_EQ(MPI_Isend(data, 1, MPI_INT, 0, 0, world, nullptr), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Bcast(data, 1, MPI_INT, -1, world), MPI_ERR_ROOT);
  EXPECT_EQ(MPI_Allreduce(data, data + 1, 1, MPI_DOUBLE, MPI_BAND, world), MPI_ERR_OP);
  EXPECT_EQ(MPI_Allreduce(data, data, 1, MPI_DOUBLE, MPI_SUM, world), MPI_ERR_BUFFER);
  EXPECT_EQ(MPI_Neighbor_allgather(data, 1, MPI_INT, data + 1, 1, MPI_INT, world),
            MPI_ERR_TOPOLOGY);
  EXPECT_EQ(MPI_Comm_set_attr(world, MPI_TAG_UB, data), MPI_ERR_KEYVAL);
  EXPECT_EQ(MPI_Alltoall(data, 1, MPI_CHAR, data, 1, MPI_CHAR, world), MPI_ERR_BUFFER);
  EXPECT_EQ(MPI_Comm_free(&world), MPI_ERR_COMM);
  MPI_Type_free(&uncommitted);
}

TEST(Error, OneFailureAmongManyIsInItsStatus) {
  const ErrorsReturn errors_return;
  int data[2] = {};
  MPI_Request requests[2];
  MPI_Status statuses[2];
  for (int i = 0; i < 2; ++i) MPI_Irecv(data, 2 - i, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
  const int sent[] = {1, 2};
  for (int i = 0; i < 2; ++i) MPI_Send(sent, 2, MPI_INT, 0, 0, MPI_COMM_SELF);
  EXPECT_EQ(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
  EXPECT_EQ(statuses[0].MPI_ERROR, MPI_SUCCESS);
  EXPECT_EQ(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
}

int last_handled = 0;
void Remember(MPI_Comm*, int* code, ...) { last_handled = *code; }

TEST(Error, HandlerIsInheritedAndGetsTheProgramsOwnCodes) {
  MPI_Errhandler handler;
  MPI_Comm parent;
  MPI_Comm child;
  MPI_Comm_create_errhandler(Remember, &handler);
  MPI_Comm_dup(MPI_COMM_SELF, &parent);
  MPI_Comm_set_errhandler(parent, handler);
  MPI_Errhandler_free(&handler);
  MPI_Comm_dup(parent, &child);
  MPI_Send(nullptr, 0, MPI_INT, 1, 0, child);
  EXPECT_EQ(last_handled, MPI_ERR_RANK);
  int code = 0;
  MPI_Add_error_code(MPI_ERR_IO, &code);
  MPI_Add_error_string(code, "tape snapped");
  MPI_Comm_call_errhandler(child, code);
  char text[MPI_MAX_ERROR_STRING];
  MPI_Error_string(last_handled, text, &code);
  EXPECT_STREQ(text, "tape snapped");
  for (MPI_Comm comm : {parent, child}) MPI_Comm_free(&comm);
}

}  // namespace
}  // namespace ingot::test
