// What MPI_Init and MPI_Finalize do about other jobs.
#pragma once

#include "core/comm/communicator.h"

namespace ingot::mpi {

// Collective. In a spawned job it sets `parent_communicator`, or ends the process.
void ConnectToParents(Communicator& world);
void ClosePortsAndNames();

}  // namespace ingot::mpi
