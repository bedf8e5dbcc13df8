// What the other chapters need of error handling.
#pragma once

#include "core/base/error.h"
#include "core/comm/communicator.h"

namespace ingot::mpi {

// From a call that has no communicator among its arguments, but a request that knows one.
struct ErrorOn : Error {
  Ref<Communicator> comm;
};

// The value of MPI_LASTUSEDCODE.
int* LastUsedErrorCode();

}  // namespace ingot::mpi
