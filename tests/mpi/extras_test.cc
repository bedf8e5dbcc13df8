// Sessions, partitioned and generalised requests, external32, the tool interface, Fortran handles.
#include <array>
#include <string>

#include "tests/mpi/support.h"

namespace ingot::test {
namespace {

TEST(Session, MakesACommunicatorBesideTheWorld) {
  MPI_Session session;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Group group;
  EXPECT_EQ(MPI_Group_from_session_pset(session, "mpi://NOWHERE", &group), MPI_ERR_ARG);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm comm;
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  int ranks = 1;
  MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(ranks, SizeOf());
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  EXPECT_EQ(MPI_Session_finalize(&session), MPI_SUCCESS);
}

TEST(Partitioned, PartsArriveAsTheyAreReadyThoughTheEndsCutDifferently) {
  constexpr int kPart = 6000;
  Guarded out(size_t{4} * kPart);
  Guarded in(size_t{4} * kPart);
  MPI_Request both[2];
  MPI_Psend_init(out.data(), 4, kPart, MPI_BYTE, Next(), 7, MPI_COMM_WORLD, MPI_INFO_NULL, both);
  MPI_Precv_init(in.data(), 2, 2 * kPart, MPI_BYTE, Previous(), 7, MPI_COMM_WORLD, MPI_INFO_NULL,
                 &both[1]);
  for (int round = 0; round < 3; ++round) {
    Fill(out.bytes(), round);
    MPI_Startall(2, both);
    MPI_Pready_range(2, 3, both[0]);
    int arrived = 0;
    while (arrived == 0) MPI_Parrived(both[1], 1, &arrived);
    MPI_Parrived(both[1], 0, &arrived);
    EXPECT_EQ(arrived, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pready(1, both[0]);
    MPI_Pready(0, both[0]);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    ASSERT_TRUE(in.HoldsOnly(in.size(), round));
  }
  for (MPI_Request& request : both) MPI_Request_free(&request);
}

TEST(Generalised, CallbacksRunInTheStandardsOrder) {
  std::string calls;
  MPI_Request request;
  MPI_Grequest_start(
      [](void* log, MPI_Status* status) {
        *static_cast<std::string*>(log) += "query ";
        return MPI_Status_set_elements(status, MPI_INT, 3);
      },
      [](void* log) { return *static_cast<std::string*>(log) += "free", 0; },
      [](void* log, int) { return *static_cast<std::string*>(log) += "cancel ", 0; }, &calls,
      &request);
  int done = 1;
  MPI_Status status;
  MPI_Test(&request, &done, &status);
  EXPECT_EQ(done, 0);
  MPI_Cancel(&request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  EXPECT_EQ(CountOf(status, MPI_INT), 3);
  EXPECT_EQ(calls, "cancel query free");
}

TEST(External32, HasTheStandardsBytes) {
  const double half = 0.5;
  const long double third = 1.0L / 3;
  std::array<uint8_t, 24> packed{};
  MPI_Aint position = 0;
  MPI_Pack_external("external32", &half, 1, MPI_DOUBLE, packed.data(), 24, &position);
  MPI_Pack_external("external32", &third, 1, MPI_LONG_DOUBLE, packed.data(), 24, &position);
  EXPECT_EQ(std::vector(packed.begin(), packed.begin() + 12),
            (std::vector<uint8_t>{0x3f, 0xe0, 0, 0, 0, 0, 0, 0, 0x3f, 0xfd, 0x55, 0x55}));
  long double back = 0;
  position = 8;
  MPI_Unpack_external("external32", packed.data(), 24, &position, &back, 1, MPI_LONG_DOUBLE);
  EXPECT_EQ(back, third);
}

TEST(Tools, SettingsAreControlVariables) {
  int level = 0;
  int index = 0;
  int count = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
  EXPECT_EQ(MPI_T_cvar_get_index("INGOT_NOTHING", &index), MPI_T_ERR_INVALID_NAME);
  ASSERT_EQ(MPI_T_cvar_get_index("INGOT_WARN", &index), MPI_SUCCESS);
  MPI_T_cvar_handle handle;
  MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count);
  std::vector<char> value(count);
  MPI_T_cvar_read(handle, value.data());
  EXPECT_STREQ(value.data(), "broken");
  EXPECT_NE(MPI_T_cvar_write(handle, "all"), MPI_SUCCESS);
  MPI_T_cvar_handle_free(&handle);
  EXPECT_EQ(MPI_T_finalize(), MPI_SUCCESS);
}

TEST(Fortran, HandlesAndStatusesGoThereAndBack) {
  MPI_Comm comm;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  EXPECT_EQ(MPI_Comm_f2c(MPI_Comm_c2f(comm)), comm);
  EXPECT_EQ(MPI_Comm_c2f(comm), MPI_Comm_toint(comm));
  EXPECT_EQ(MPI_Type_c2f(MPI_INT), reinterpret_cast<intptr_t>(MPI_INT));
  MPI_Comm_free(&comm);
  MPI_Status status{};
  MPI_Status back{};
  MPI_Fint integers[MPI_F_STATUS_SIZE];
  MPI_Status_set_elements_c(&status, MPI_BYTE, MPI_Count{5} << 32);
  MPI_Status_c2f(&status, integers);
  MPI_Status_f2c(integers, &back);
  MPI_Count bytes = 0;
  MPI_Get_count_c(&back, MPI_BYTE, &bytes);
  EXPECT_EQ(bytes, MPI_Count{5} << 32);
}

}  // namespace
}  // namespace ingot::test
