// Reading and writing statuses.
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

int64_t BytesIn(const MPI_Status* status) {
  return Load<int64_t>(Need(status, "status").MPI_internal);
}

}  // namespace

void Get_count(const MPI_Status* status, MPI_Datatype datatype, CountOut count) {
  const int64_t size = TypeOf(datatype).size();
  const int64_t bytes = BytesIn(status);
  count.Set(bytes == 0                       ? 0
            : size != 0 && bytes % size == 0 ? bytes / size
                                             : MPI_UNDEFINED,
            "count");
}

void Get_elements(const MPI_Status* status, MPI_Datatype datatype, CountOut count) {
  count.Set(TypeOf(datatype).ElementsIn(BytesIn(status)).value_or(MPI_UNDEFINED), "count");
}

void Status_set_elements(MPI_Status* status, MPI_Datatype datatype, Count count) {
  Store(Need(status, "status").MPI_internal,
        TypeOf(datatype).BytesOfElements(CheckCount(count, "count")));
}

void Test_cancelled(const MPI_Status* status, int* flag) {
  Need(flag, "flag") = Need(status, "status").MPI_internal[2];
}

void Status_set_cancelled(MPI_Status* status, int flag) {
  Need(status, "status").MPI_internal[2] = flag != 0;
}

void Status_get_source(const MPI_Status* status, int* source) {
  Need(source, "source") = Need(status, "status").MPI_SOURCE;
}

void Status_get_tag(const MPI_Status* status, int* tag) {
  Need(tag, "tag") = Need(status, "status").MPI_TAG;
}

void Status_get_error(const MPI_Status* status, int* error) {
  Need(error, "error") = Need(status, "status").MPI_ERROR;
}

void Status_set_source(MPI_Status* status, int source) {
  Need(status, "status").MPI_SOURCE = source;
}

void Status_set_tag(MPI_Status* status, int tag) { Need(status, "status").MPI_TAG = tag; }

void Status_set_error(MPI_Status* status, int error) { Need(status, "status").MPI_ERROR = error; }

}  // namespace ingot::mpi
