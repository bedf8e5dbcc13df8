// What the other chapters need of error handling.
#pragma once

#include <optional>

#include "core/base/error.h"
#include "core/comm/communicator.h"
#include "core/mpi/export.h"

namespace ingot::mpi {

// From a call whose arguments do not name the object whose handler applies.
struct ErrorOn : Error {
  Ref<Communicator> comm;
  std::optional<Culprit> other;
};

// The exception in flight.
ErrorOn Caught();

// Checks that a handler suits that kind of object.
Ref<Errhandler> ErrhandlerFor(Species owner, MPI_Errhandler handle);
// Its handler is the one that a new file starts with.
Annotations& NullFileAnnotations();

Error& LastReturnedError();

// The value of MPI_LASTUSEDCODE.
int* LastUsedErrorCode();

}  // namespace ingot::mpi
