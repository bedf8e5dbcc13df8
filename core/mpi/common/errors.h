// Raising errors: finding the handler that applies, and calling it.
#pragma once

#include <optional>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/comm/communicator.h"
#include "core/mpi/common/export.h"

namespace ingot::mpi {

// An error that names the object to raise it on, because the call's arguments do not.
struct ErrorOn : Error {
  Ref<Communicator> comm;
  std::optional<ErrorObject> other;
};

// Returns the exception in flight as an MPI error.
ErrorOn Caught();

// Calls the object's error handler, which may end the job. Returns the code for the call to
// return, which the program's handler may have changed.
int CallErrhandler(const char* call, const ErrorObject& object, const Error& error);

Ref<Errhandler> ErrhandlerOf(MPI_Errhandler handle);
// Checks that a handler suits that kind of object.
Ref<Errhandler> ErrhandlerFor(ObjectKind owner, MPI_Errhandler handle);
// As the settings choose it; null for MPI_ERRORS_ARE_FATAL.
Ref<Errhandler> InitialHandler(const Settings& settings);
// Holds the handler of MPI_FILE_NULL, which a new file inherits.
Annotations& NullFileAnnotations();

Error& LastReturnedError();

// The value of MPI_LASTUSEDCODE.
inline int last_error_class = MPI_ERR_LASTCODE;

}  // namespace ingot::mpi
