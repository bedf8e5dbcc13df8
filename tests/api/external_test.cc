// External interfaces: generalised requests and statuses.
#include "tests/api/checks.h"

namespace ingot::test {
namespace {

struct Callbacks {
  int frees = 0;
  int cancels = 0;
};

int Query(void*, MPI_Status* status) {
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_INT, 3);
}

int CountFree(void* state) {
  ++static_cast<Callbacks*>(state)->frees;
  return MPI_SUCCESS;
}

int CountCancel(void* state, int) {
  ++static_cast<Callbacks*>(state)->cancels;
  return MPI_SUCCESS;
}

API_TEST(External, GeneralisedRequest) {
  Callbacks calls;
  MPI_Request request;
  MPI_Status status;
  int flag = 1;
  OK(MPI_Grequest_start, Query, CountFree, CountCancel, &calls, &request);
  OK(MPI_Cancel, &request);
  OK(MPI_Test, &request, &flag, &status);
  True(!flag && calls.cancels == 1 && calls.frees == 0);
  OK(MPI_Grequest_complete, request);
  OK(MPI_Wait, &request, &status);
  True(CountOf(status, MPI_INT) == 3 && calls.frees == 1);
  FAILS(MPI_ERR_REQUEST, MPI_Grequest_complete, MPI_REQUEST_NULL);
  FAILS(MPI_ERR_ARG, MPI_Grequest_start, Query, CountFree, CountCancel, &calls, nullptr);
}

API_TEST(External, Status) {
  MPI_Status status{};
  MPI_Count large = 0;
  Number count;
  int n[4];
  OK(MPI_Status_set_source, &status, 1);
  OK(MPI_Status_set_tag, &status, 2);
  OK(MPI_Status_set_error, &status, 3);
  OK(MPI_Status_set_cancelled, &status, 1);
  True(status.MPI_SOURCE == 1 && status.MPI_TAG == 2 && status.MPI_ERROR == 3);
  OK(MPI_Status_get_source, &status, &n[0]);
  OK(MPI_Status_get_tag, &status, &n[1]);
  OK(MPI_Status_get_error, &status, &n[2]);
  OK(MPI_Test_cancelled, &status, &n[3]);
  EqualInts(n, {1, 2, 3, 1});
  OK_C(MPI_Status_set_elements, &status, MPI_2INT, 3);
  OK_C(MPI_Get_elements, &status, MPI_2INT, count);
  Equal(count.value(), 3);
  Equal(CountOf(status, MPI_2INT), MPI_UNDEFINED);
  OK(MPI_Status_set_elements_x, &status, MPI_INT, int64_t{1} << 33);
  OK(MPI_Get_elements_x, &status, MPI_INT, &large);
  Equal(large, int64_t{1} << 33);
  OK_C(MPI_Get_elements, &status, MPI_INT, count);
  Equal(count.value(), wide ? large : MPI_UNDEFINED);
  FAILS(MPI_ERR_ARG, MPI_Status_set_source, MPI_STATUS_IGNORE, 1);
  FAILS(MPI_ERR_ARG, MPI_Status_set_tag, MPI_STATUS_IGNORE, 1);
  FAILS(MPI_ERR_ARG, MPI_Status_set_error, MPI_STATUS_IGNORE, 1);
  FAILS(MPI_ERR_ARG, MPI_Status_set_cancelled, MPI_STATUS_IGNORE, 1);
  FAILS(MPI_ERR_ARG, MPI_Status_get_source, MPI_STATUS_IGNORE, n);
  FAILS(MPI_ERR_ARG, MPI_Status_get_tag, MPI_STATUS_IGNORE, n);
  FAILS(MPI_ERR_ARG, MPI_Status_get_error, MPI_STATUS_IGNORE, n);
  FAILS_C(MPI_ERR_COUNT, MPI_Status_set_elements, &status, MPI_INT, -1);
  FAILS(MPI_ERR_TYPE, MPI_Status_set_elements_x, &status, MPI_DATATYPE_NULL, 1);
  FAILS_C(MPI_ERR_TYPE, MPI_Get_elements, &status, MPI_DATATYPE_NULL, count);
  FAILS(MPI_ERR_TYPE, MPI_Get_elements_x, &status, MPI_DATATYPE_NULL, &large);
}

}  // namespace
}  // namespace ingot::test
