// What other chapters tell this one as objects, or MPI itself, come and go.
#pragma once

#include "core/base/ref.h"
#include "mpi.h"

namespace ingot::mpi {

// For a communicator or session that is being freed: waits for the sends from its own buffer.
void DetachBufferOf(const Object& owner);

// Releases a request that the program freed earlier, and that is now done.
void Recycle(MPI_Request request);

// For when the Runtime has gone.
void DiscardBufferedSends();
void DiscardFreedRequests();

}  // namespace ingot::mpi
