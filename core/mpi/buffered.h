// What the other chapters need of buffered sends.
#pragma once

#include "core/mpi/endpoints.h"

namespace ingot::mpi {

// Copies the message and starts it, or throws if the attached buffer has no room.
void SendBuffered(const Outbound& out);

// For a communicator that is being freed: waits for the sends from its own buffer.
void DetachBufferOf(const Object& owner);

// For MPI_Finalize, once the engine has gone.
void DiscardBufferedSends();

}  // namespace ingot::mpi
