#pragma once

#include "core/comm/communicator.h"

namespace ingot::mpi {

// Stores the standard's mpi_assert_ hints. They are promises by the program, so they can be
// reported as in use even where the library takes no advantage of them.
void ApplyHints(Communicator& comm, MPI_Info info);

}  // namespace ingot::mpi
