// What the world model and sessions share.
#pragma once

namespace ingot::mpi {

// Returns the provided level, and enables the library lock for MPI_THREAD_MULTIPLE.
int GrantThreadLevel(int required);

// For after the Runtime has been told of an ending. If it has left the job, this drops what was
// still in flight; if not, it sees to it that the job is left as the process exits.
void AfterEnding();

}  // namespace ingot::mpi
