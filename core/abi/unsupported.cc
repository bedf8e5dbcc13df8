// The functions that start or reach other jobs. The standard ABI needs their symbols; the static
// archive leaves them out, so that a configure script learns the truth.
#include "core/base/error.h"
#include "core/mpi/export.h"

namespace ingot::mpi {
namespace {

void Unsupported(auto...) {
  Fail(MPI_ERR_UNSUPPORTED_OPERATION,
       "Ingot cannot start or connect to other jobs; start all programs together, with 'mpiexec A "
       ": B'");
}

}  // namespace

INGOT_EXPORT_AS(Close_port, 1, Unsupported);
INGOT_EXPORT_AS(Comm_accept, 5, Unsupported);
INGOT_EXPORT_AS(Comm_connect, 5, Unsupported);
INGOT_EXPORT_AS(Comm_join, 2, Unsupported);
INGOT_EXPORT_AS(Comm_spawn, 8, Unsupported);
INGOT_EXPORT_AS(Comm_spawn_multiple, 9, Unsupported);
INGOT_EXPORT_AS(Lookup_name, 3, Unsupported);
INGOT_EXPORT_AS(Open_port, 2, Unsupported);
INGOT_EXPORT_AS(Publish_name, 3, Unsupported);
INGOT_EXPORT_AS(Unpublish_name, 3, Unsupported);

}  // namespace ingot::mpi
