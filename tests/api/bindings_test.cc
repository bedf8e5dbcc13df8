// Language bindings and the application binary interface.
#include "tests/api/checks.h"
#include "tests/mpi/temporary_file.h"

namespace ingot::test {
namespace {

#define CONVERTS(Kind, handle)                                 \
  Equal(VALUE(Kind##_f2c, VALUE(Kind##_c2f, handle)), handle); \
  Equal(VALUE(Kind##_fromint, VALUE(Kind##_toint, handle)), handle)

void Ignore(void*, void*, int*, MPI_Datatype*) {}

API_TEST(Bindings, Handles) {
  const TemporaryFile temporary;
  MPI_File file = temporary.Open(MPI_MODE_CREATE | MPI_MODE_RDWR);
  MPI_Info info = InfoWith("key", "value");
  MPI_Group group = GroupOfRank(0);
  MPI_Comm comm;
  MPI_Datatype type;
  MPI_Op op;
  MPI_Request request;
  MPI_Message message;
  MPI_Session session;
  MPI_Win win;
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  MPI_Type_dup(MPI_INT, &type);
  MPI_Op_create(Ignore, 1, &op);
  MPI_Issend(nullptr, 0, MPI_INT, 0, 0, comm, &request);
  MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win);
  CONVERTS(MPI_Comm, comm);
  CONVERTS(MPI_Errhandler, MPI_ERRORS_RETURN);
  CONVERTS(MPI_File, file);
  CONVERTS(MPI_Group, group);
  CONVERTS(MPI_Info, info);
  CONVERTS(MPI_Message, message);
  CONVERTS(MPI_Op, op);
  CONVERTS(MPI_Request, request);
  CONVERTS(MPI_Session, session);
  CONVERTS(MPI_Type, type);
  CONVERTS(MPI_Win, win);
  // The ABI fixes the numbers of predefined handles.
  Equal(MPI_Comm_toint(MPI_COMM_WORLD), 0x101);
  MPI_Win_free(&win);
  MPI_Session_finalize(&session);
  MPI_Mrecv(nullptr, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
  Complete(&request);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Info_free(&info);
  MPI_File_close(&file);
}

API_TEST(Bindings, Status) {
  MPI_Status status{.MPI_SOURCE = 1, .MPI_TAG = 2};
  MPI_Status back{};
  MPI_Fint fortran[MPI_F_STATUS_SIZE];
  MPI_Status_set_elements(&status, MPI_INT, 3);
  OK(MPI_Status_c2f, &status, fortran);
  True(fortran[MPI_F_SOURCE] == 1 && fortran[MPI_F_TAG] == 2);
  OK(MPI_Status_f2c, fortran, &back);
  True(back.MPI_TAG == 2 && CountOf(back, MPI_INT) == 3);
  MPI_F08_status modern{};
  OK(MPI_Status_f2f08, fortran, &modern);
  OK(MPI_Status_f082c, &modern, &status);
  ++status.MPI_TAG;
  OK(MPI_Status_c2f08, &status, &modern);
  OK(MPI_Status_f082f, &modern, fortran);
  True(fortran[MPI_F_SOURCE] == 1 && fortran[MPI_F_TAG] == 3);
  FAILS(MPI_ERR_ARG, MPI_Status_f2f08, fortran, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Status_f082f, &modern, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Status_c2f08, MPI_STATUS_IGNORE, &modern);
  FAILS(MPI_ERR_ARG, MPI_Status_f082c, &modern, MPI_STATUS_IGNORE);
  FAILS(MPI_ERR_ARG, MPI_Status_c2f, MPI_STATUS_IGNORE, fortran);
  FAILS(MPI_ERR_ARG, MPI_Status_f2c, fortran, MPI_STATUS_IGNORE);
}

int BytesOf(MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  return size;
}

API_TEST(Bindings, FortranKinds) {
  MPI_Datatype type;
  OK(MPI_Type_create_f90_integer, 10, &type);
  Equal(BytesOf(type), 8);
  OK(MPI_Type_create_f90_real, 6, MPI_UNDEFINED, &type);
  Equal(BytesOf(type), 4);
  OK(MPI_Type_create_f90_complex, MPI_UNDEFINED, 38, &type);
  Equal(BytesOf(type), 16);
  FAILS(MPI_ERR_TYPE, MPI_Type_free, &type);
  OK(MPI_Type_match_size, MPI_TYPECLASS_REAL, 8, &type);
  Equal(type, MPI_REAL8);
  FAILS(MPI_ERR_ARG, MPI_Type_create_f90_integer, 1000, &type);
  FAILS(MPI_ERR_ARG, MPI_Type_create_f90_real, MPI_UNDEFINED, MPI_UNDEFINED, &type);
  FAILS(MPI_ERR_ARG, MPI_Type_create_f90_complex, 1000, 1, &type);
  FAILS(MPI_ERR_ARG, MPI_Type_match_size, MPI_TYPECLASS_INTEGER, 3, &type);
}

API_TEST(Bindings, Abi) {
  int n[3];
  int yes = 1;
  int no = 0;
  MPI_Info info;
  OK(MPI_Abi_get_version, &n[0], &n[1]);
  EqualInts(n, {1, 0});
  OK(MPI_Abi_get_info, &info);
  ConsumeInfo(info, "mpi_count_size", "8");

  // A process may describe its Fortran compiler only once.
  static bool described = false;
  info = InfoWith("mpi_integer_size", "4");
  if (!described) {
    OK(MPI_Abi_set_fortran_info, info);
    OK(MPI_Abi_set_fortran_booleans, sizeof yes, &yes, &no);
    described = true;
  }
  FAILS(MPI_ERR_ABI, MPI_Abi_set_fortran_info, info);
  FAILS(MPI_ERR_ABI, MPI_Abi_set_fortran_booleans, sizeof yes, &yes, &no);
  MPI_Info_free(&info);
  OK(MPI_Abi_get_fortran_info, &info);
  ConsumeInfo(info, "mpi_integer_size", "4");
  OK(MPI_Abi_get_fortran_booleans, sizeof yes, &n[1], &n[0], &n[2]);
  EqualInts(n, {0, 1, 1});
  FAILS(MPI_ERR_ARG, MPI_Abi_get_version, nullptr, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Abi_get_info, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Abi_get_fortran_info, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Abi_get_fortran_booleans, sizeof yes, &yes, &no, nullptr);
}

}  // namespace
}  // namespace ingot::test
