#pragma once

#include "core/mpi/pt2pt/endpoints.h"

namespace ingot::mpi {

// Copies the message and starts sending the copy, or throws if the attached buffer has no room.
void SendBuffered(const Outbound& out);

}  // namespace ingot::mpi
