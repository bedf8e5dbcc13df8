// What MPI_Init and MPI_Session_init share.
#pragma once

#include <memory>

#include "core/engine/engine.h"

namespace ingot::mpi {

// Returns the provided level, and enables the library lock for MPI_THREAD_MULTIPLE.
int GrantThreadLevel(Engine& engine, int required);

// Gives up a reference to the engine. The last one leaves the job.
void ReleaseEngine(std::shared_ptr<Engine> engine);

}  // namespace ingot::mpi
