// The functions that start or reach other jobs. The standard ABI needs their symbols; the static
// archive leaves them out, so that a configure script sees that they are missing.
#include "core/base/error.h"
#include "core/mpi/common/export.h"

namespace ingot::mpi {
namespace {

void Unsupported(auto...) {
  Fail(MPI_ERR_UNSUPPORTED_OPERATION,
       "Ingot cannot start or connect to other jobs; start all programs together, with 'mpiexec A "
       ": B'");
}

}  // namespace

}  // namespace ingot::mpi
